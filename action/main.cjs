require('./bundle.cjs').main(require.resolve('./bundle.cjs'));
