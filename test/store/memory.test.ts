import { describe } from 'vitest';
import { createMemoryBackend } from '../../src/store/memory/memory-backend.ts';
import { describeBackend } from './contract.ts';

describe('the memory store', () => describeBackend(async () => createMemoryBackend()));
