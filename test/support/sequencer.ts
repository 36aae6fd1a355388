import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Small files that take minutes. Started last, one would keep the run going with a worker idle. */
const LONGEST = /\/(long-applies|chaos|package)\.test\.ts$/;

export default class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLong = ({ moduleId }: TestSpecification) => Number(LONGEST.test(moduleId));
    return (await super.sort(files)).toSorted((left, right) => isLong(right) - isLong(left));
  }
}
