import { chromium } from 'playwright-core';
import { pathOf } from './programs.ts';

const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

export function startBrowser() {
  return chromium.launch({ executablePath: pathOf('chromium'), args: QUIET });
}
