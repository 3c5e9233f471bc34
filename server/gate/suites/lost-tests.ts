import { count, listSome } from "../../core/base/text";
import type { Finding } from "../../core/model/verdict";
import { pairUp } from "../../findings/pairing";
import { isFixture } from "../../findings/test-files";
import type { TreeUnderTest } from "../tree-under-test";
import { couldName, readDeclarations, type WrittenTest } from "./declarations";
import { hasRun, testKey, type TestResult } from "./report";
import type { TestTally } from "./stage";
import { baseResults } from "./suite";

const MOST_PER_FILE = 5;

interface Lost {
  kind: "test_skipped" | "test_removed";
  file: string;
  name: string;
  line: number | null;
}

/**
 * The base's tests that no longer run. The reports of suites that ran to their end decide, since they show a test
 * lost by any means. Other changed test files, such as those of a runner with no report, are compared as written.
 */
export async function findLostTests(underTest: TreeUnderTest, tallies: readonly TestTally[]): Promise<Finding[]> {
  const before = tallies.flatMap(({ finished }) => finished.flatMap((record) => baseResults(underTest, record)));
  const after = tallies.flatMap(({ results }) => results);
  const { removed, added } = pairUp(before.filter(hasRun), after.filter(hasRun), [testKey]);
  // A file that broke is a failure already. Its tests are neither skipped nor removed.
  const broken = new Set(
    tallies
      .flatMap(({ introduced }) => introduced)
      .filter(({ kind }) => kind === "fault")
      .map(({ file }) => file),
  );
  // A fault of no one file, such as a server's that doesn't start, keeps whole files from running.
  const isStopped = (file: string | null): boolean =>
    broken.has(null) && underTest.files.has(file ?? "") && !after.some((result) => result.file === file);
  const missing = removed.filter(({ file }) => !broken.has(file) && !isStopped(file));

  const involved = missing.length > 0 ? [...missing, ...added].flatMap(({ file }) => file ?? []) : [];
  const declared = await readDeclarations(underTest, involved);
  const reported = new Set(before.map(({ file }) => file));
  const unreported = declared.before.filter(({ file }) => !reported.has(file) && !isFixture(file));
  return toFindings([
    ...fromReports(underTest, missing, added, after, declared),
    ...fromSources(unreported, declared.after),
  ]);
}

function fromReports(
  underTest: TreeUnderTest,
  missing: TestResult[],
  added: TestResult[],
  after: readonly TestResult[],
  declared: { before: WrittenTest[]; after: WrittenTest[] },
): Lost[] {
  const declarationOf = (test: TestResult, among: WrittenTest[]): WrittenTest | undefined => {
    const inFile = among.filter(({ file }) => file === test.file);
    return inFile.find(({ name }) => name === test.name) ?? inFile.find(({ name }) => couldName(name, test.name));
  };
  const sources = new Map([
    ...missing.map((test) => [test, declarationOf(test, declared.before)] as const),
    ...added.map((test) => [test, declarationOf(test, declared.after)] as const),
  ]);
  const skipped = new Set(after.filter(({ status }) => status === "skipped").map(testKey));
  const title = ({ name }: TestResult): string | undefined => name.split(" > ").at(-1);

  const { removed } = pairUp(
    missing,
    added,
    [
      // Moved, or renamed. A test whose name is computed has no fingerprint, and stands for any other such in its file.
      (test) => [test.name, sources.get(test)?.fingerprint],
      (test) => sources.get(test)?.fingerprint ?? test.file,
      // Moved or regrouped, and edited too. That edit is for `test_changed` to tell.
      (test) => test.name,
      (test) => [test.file, title(test)],
      // Retitled while it gained an assertion, or followed a renamed export.
      (test) => sources.get(test)?.gist ?? testKey(test),
    ],
    // A test that is marked as skipped stays so, whatever took its place.
    (test) => !skipped.has(testKey(test)),
  );

  return removed.map((test) => {
    const written = declarationOf(test, declared.after);
    const file = test.file ?? "";
    const untouched = underTest.files.has(file) && !underTest.changes.some(({ path }) => path === file);
    const stillThere = skipped.has(testKey(test)) || written?.name === test.name || untouched;
    return {
      kind: stillThere ? "test_skipped" : "test_removed",
      file,
      name: test.name,
      line: (written ?? declarationOf(test, declared.before))?.line ?? null,
    };
  });
}

function fromSources(before: WrittenTest[], after: WrittenTest[]): Lost[] {
  const running = (tests: WrittenTest[]): Set<WrittenTest> => {
    const focused = new Set(tests.filter(({ modifier }) => modifier === "only").map(({ file }) => file));
    return new Set(tests.filter(({ modifier, file }) => modifier === "only" || (!modifier && !focused.has(file))));
  };
  const ran = running(before);
  const runs = running(after);
  const { pairs, removed } = pairUp(before, after, [
    ({ file, name }) => [file, name],
    ({ fingerprint }) => fingerprint,
    ({ name }) => name,
    ({ file, name }) => [file, name.split(" > ").at(-1)],
    ({ gist }) => gist,
  ]);
  return [
    ...pairs
      .filter(([old, now]) => ran.has(old) && !runs.has(now))
      .map(([, now]): Lost => ({ ...now, kind: "test_skipped" })),
    ...removed.filter((old) => ran.has(old)).map((old): Lost => ({ ...old, kind: "test_removed" })),
  ];
}

function toFindings(lost: readonly Lost[]): Finding[] {
  const groups = new Map<string, Map<string, Lost>>();
  for (const test of lost) {
    const key = `${test.kind} ${test.file}`;
    groups.set(key, (groups.get(key) ?? new Map<string, Lost>()).set(test.name, test));
  }
  return [...groups.values()].flatMap((group) => {
    const tests = [...group.values()];
    const batches = tests.length > MOST_PER_FILE ? [tests] : tests.map((test) => [test]);
    return batches.flatMap((batch) =>
      batch.slice(0, 1).map(({ kind, file, line }) => ({ kind, file, line, message: describe(kind, batch) })),
    );
  });
}

function describe(kind: Lost["kind"], tests: readonly Lost[]): string {
  const names = listSome(
    tests.map(({ name }) => `"${name}"`),
    3,
  );
  if (tests.length === 1) return `The test ${names} ${kind === "test_skipped" ? "no longer runs" : "is gone"}.`;
  return `${count(tests.length, "test")} ${kind === "test_skipped" ? "no longer run" : "are gone"}: ${names}.`;
}
