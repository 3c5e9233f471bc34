const TEST_NAME = /(^|[/._-])(test|spec)(-d)?\.[cm]?[jt]sx?$|\.(e2e|cy|tst)\.[cm]?[jt]sx?$/;
const SOURCE_NAMED_LIKE_A_TEST = /(^|\/)src\/(.*\/)?([^/.]*[_-])?(?<!e2e-)spec\.[cm]?[jt]sx?$/;
const TEST_FOLDER = /(^|\/)(tests?|test-d|e2e|__(tests?|mocks|fixtures|snapshots)__|[\w]+[_-]tests)\/|^specs?\//;
const TEST_SUPPORT =
  /(^|\/)((vitest|jest|tests?)[._-]?(setup|utils?|helpers?)|setup[._-]?(tests?|vitest|jest)|testing|mocks?)[./]/i;
const SNAPSHOT = /\.(snap|snapshot)$|(^|\/)(__(file_|image_)?snapshots__|[^/]+\.[jt]sx?-snapshots)\//;

/** Whether a path belongs to the tests: a suite, or a helper, fixture or snapshot beside one. */
export function isTestFile(path: string): boolean {
  return (TEST_NAME.test(path) && !SOURCE_NAMED_LIKE_A_TEST.test(path)) || TEST_FOLDER.test(path) || isSnapshot(path);
}

/** Set-up files and helpers that are known by their names, though they lie among the source. */
export function isTestSupport(path: string): boolean {
  return TEST_SUPPORT.test(path);
}

export function isSnapshot(path: string): boolean {
  return SNAPSHOT.test(path);
}

/** Sample projects that tests read. Their configuration and migrations are test data, and govern nothing. */
export function isFixture(path: string): boolean {
  return /(^|\/)(_*fixtures?_*|testdata)\//.test(path);
}
