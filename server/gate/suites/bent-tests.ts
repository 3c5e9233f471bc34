import { count, listSome } from "../../core/base/text";
import type { Finding } from "../../core/model/verdict";
import { pairUp } from "../../findings/pairing";
import type { Baseline } from "../baseline-cache";
import { judgeCommand } from "../checks/command";
import { isCode, isSource, isTestSettings } from "../paths";
import { runPrepare } from "../prepare";
import { timeoutAfter, type TreeUnderTest } from "../tree-under-test";
import { isFailure, testKey, unloadedFiles, type TestResult } from "./report";
import { EVERY_FILE, isSuite, runSuite, type Selection } from "./run-suite";
import { stepsFor, type TestTally } from "./stage";
import { baseResults } from "./suite";
import { changedSupport, type Support } from "./support-files";

/** What an old copy says when the file or the name that it uses has moved. */
const CANNOT_LINK =
  /Cannot find (module|package)|Failed to (load url|resolve import)|ERR_MODULE_NOT_FOUND|ENOENT|provide an export|export is defined|has no exported member|is not a (function|constructor)/;

const UNKNOWN_ALIAS = /(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([@#~$][^\s'"]+)/;

export interface BentTests {
  names: string[];
  findings: Finding[];
}

/**
 * Runs the old tests on the new source, with the base's copies of what they rest on. One that fails that way, and
 * passes with the change's copies, was changed, by whatever means. `told` are the findings that the diff has given.
 */
export async function findBentTests(
  underTest: TreeUnderTest,
  baseline: Baseline,
  tally: TestTally,
  told: readonly Finding[],
): Promise<BentTests> {
  const flagged = new Set(told.filter(({ kind }) => kind === "test_changed").map(({ file }) => file));
  const support = await changedSupport(underTest, tally, flagged);
  // With no report, the failure of a test that is flagged already can't be told from any other.
  const isMoot = (!tally.structured && flagged.size > 0) || (!support.changesProduct && tally.fixed.length === 0);
  if (support.suspects.length === 0 || isMoot) return { names: [], findings: [] };

  underTest.announce("Trying the old tests as the base has them");
  const old = await underTest.with(underTest.snapshot.tree, support.baseCopies);
  await old.load();
  if (old.snapshot.profile.prepare.length > 0) await runPrepare(old, baseline);
  const { bent, runners } = await failingThere(underTest, old, baseline, tally, support);
  const names = [...new Set(bent.map(({ name }) => name))];
  if (names.length + runners.length === 0) return { names, findings: [] };

  const used = (await underTest.importGraph()).below(bent.flatMap(({ file }) => file ?? []));
  const likely = support.suspects.filter((path) => used.has(path) || !isCode(path) || isTestSettings(path));
  const files = likely.length > 0 ? likely : support.suspects;
  const tests = [...names.map((name) => `"${name}"`), ...runners.map((text) => `\`${text}\``)];
  const message = `With the base's ${listSome(files, 3)}, ${names.length > 0 ? count(names.length, "old test") : "the old tests"} would fail on the new code: ${listSome(tests)}.`;
  return { names, findings: [{ kind: "test_changed", file: files[0] ?? "", line: null, message }] };
}

async function failingThere(
  underTest: TreeUnderTest,
  old: TreeUnderTest,
  baseline: Baseline,
  tally: TestTally,
  support: Support,
): Promise<{ bent: TestResult[]; runners: string[] }> {
  const found = { bent: [] as TestResult[], runners: [] as string[] };
  const isImported = (path: string): boolean => isCode(path) && !isTestSettings(path) && !path.includes("__mocks__/");
  const graph = await underTest.importGraph();
  const isNarrow = support.suspects.every(
    (path) =>
      tally.files.has(path) || (isImported(path) && graph.importersOf(path).some((file) => tally.files.has(file))),
  );
  const only = isNarrow ? [...graph.above(support.suspects)] : null;
  const selection: Selection = only ? { only } : EVERY_FILE;
  // New code may import the project's files by an alias that only the runner's new configuration knows.
  const lacksAlias = (said: string): boolean => {
    const alias = UNKNOWN_ALIAS.exec(said)?.[1];
    return alias !== undefined && graph.resolve(alias, "").some((path) => underTest.files.has(path) && isSource(path));
  };
  const isExcused = (said: string): boolean => (support.followsMove && CANNOT_LINK.test(said)) || lacksAlias(said);

  for (const [index, step] of stepsFor(await old.steps(old.snapshot.profile.test), baseline.tests, only)) {
    const base = baseline.tests[index];
    if (underTest.hasDeleted(step)) continue;
    if (!isSuite(step)) {
      const { fault, output } = await judgeCommand(old, step, base);
      const isRunner = tally.silentRunners.some(({ cwd, text }) => cwd === step.cwd && text === step.text);
      if (fault && isRunner && !isExcused(output) && !tally.flaky.includes(step.text)) found.runners.push(step.text);
    } else {
      const { report } = await runSuite(old, step, { selection, timeoutMs: timeoutAfter(base) });
      const unsteady = new Set([...tally.flaky, ...(base?.flaky ?? [])]);
      // A fixture's row may name its test, which then gives way to a new one in the same file.
      const veterans = pairUp(baseResults(underTest, base), tally.results, [testKey, ({ kind, file }) => [kind, file]])
        .pairs.filter(([, now]) => now.status === "passed" && !unsteady.has(testKey(now)))
        .filter(([then, now]) => then.status === "passed" || testKey(then) === testKey(now))
        .map(([then]) => then);
      const failures = report.results.filter((test) => isFailure(test) && !isExcused(test.message ?? ""));
      const failed = new Set(failures.map(testKey));
      const unloaded = new Set(
        unloadedFiles(report.results)
          .filter((fault) => failures.includes(fault))
          .map(({ file }) => file),
      );
      found.bent.push(...veterans.filter((test) => failed.has(testKey(test)) || unloaded.has(test.file)));
    }
  }
  return found;
}
