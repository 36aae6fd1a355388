import { dirname, resolve } from 'node:path';
import type { SecretRef } from '../providers/settings.ts';
import { readText, UnreadableFile } from './text.ts';

const MAX_SECRET_KIB = 64;
const MAX_PEM_KIB = 1024;

export type Environment = Readonly<Record<string, string | undefined>>;

/** What a configuration points to. Errors name the variable or file, and never its content. */
export interface SecretReader {
  /** Without the white space around it, which editors and `echo` add. */
  readSecret(this: void, secret: SecretRef): string;
  readFile(this: void, path: string): string;
}

/** Relative paths start at the configuration file's folder. */
export function createSecretReader(configFile: string, env: Environment): SecretReader {
  function read(path: string, maxKibibytes: number): string {
    const absolute = resolve(dirname(configFile), path);
    try {
      return readText(absolute, maxKibibytes);
    } catch (error) {
      throw error instanceof UnreadableFile ? new Error(`the file ${absolute} ${error.message}`) : error;
    }
  }

  return {
    readFile: (path) => read(path, MAX_PEM_KIB),
    readSecret(secret) {
      const text = 'env' in secret ? env[secret.env] : read(secret.file, MAX_SECRET_KIB);
      const source = 'env' in secret ? `the environment variable ${secret.env}` : `the file ${secret.file}`;
      if (typeof text !== 'string') throw new Error(`${source} is not set`);
      if (text.trim() === '') throw new Error(`${source} is empty`);
      return text.trim();
    },
  };
}
