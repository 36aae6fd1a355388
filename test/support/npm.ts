/** The environment for `npm` and `git`: the user's own registry and cache, and no other setting of the running `npm test`. */
export const NPM_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache|userconfig))/.test(name)),
);

export const QUICK_INSTALL = ['--prefer-offline', '--no-audit', '--no-fund'];
