import { pairUp } from "../../findings/pairing";
import type { ShellStep } from "../../repository/profile/scripts";
import type { TreeUnderTest } from "../tree-under-test";
import type { FreshStart } from "./fresh-start";
import { isFailure, testKey, type SuiteReport, type TestResult } from "./report";
import { runSuite, type SuiteOptions } from "./run-suite";

/** Starting a runner once more, for a part of its files, pays only with a suite that takes this long. */
export const LONG_SUITE_MS = 10_000;

export interface Settled {
  results: TestResult[];
  /** The keys of the tests that both failed and passed. In `results` they count as passed. */
  flaky: string[];
}

export interface RetryOptions extends SuiteOptions {
  start: FreshStart;
  /** How long the whole suite takes. */
  durationMs: number;
}

/** A first run, in which the runner may have tried some tests again by its own settings. */
export function firstTry({ results }: SuiteReport): Settled {
  return { results, flaky: results.filter(({ retried }) => retried).map(testKey) };
}

/**
 * Gives failures a second try. Only the whole selection, in a fresh workspace, can excuse one: a test that another
 * always breaks would pass by itself. Where that is slow, their files run alone first, which can only confirm them.
 */
export async function retry(
  underTest: TreeUnderTest,
  step: ShellStep,
  first: Settled,
  failures: readonly TestResult[],
  { start, durationMs, ...options }: RetryOptions,
): Promise<Settled> {
  const files = [...new Set(failures.map(({ file }) => file))];
  if ((durationMs >= LONG_SUITE_MS || !start.tidyIsEnough) && files.every((file) => file !== null)) {
    await start.tidy();
    const { report } = await runSuite(underTest, step, { timeoutMs: options.timeoutMs, selection: { only: files } });
    const alone = settle(first, report);
    if (!failures.some((test) => alone.flaky.includes(testKey(test))))
      return { ...first, results: withSteadyWays(first.results, report) };
  }
  await start.rebuild();
  const { report } = await runSuite(underTest, step, options);
  return settle({ ...first, results: withSteadyWays(first.results, report) }, report);
}

/** A failure that reads differently each time, as with a port or a time in it, has no way of failing to compare. */
function withSteadyWays(first: readonly TestResult[], again: SuiteReport): TestResult[] {
  const partners = new Map(pairUp(first, again.results, [testKey]).pairs);
  return first.map((result) => {
    const how = partners.get(result)?.how;
    return how === undefined || how === result.how ? result : { ...result, how: undefined };
  });
}

function settle(first: Settled, again: SuiteReport): Settled {
  if (!again.complete) return first;
  const { pairs, added } = pairUp(first.results, again.results, [testKey]);
  const partners = new Map(pairs);
  const flaky = new Set(first.flaky);
  const results = first.results.flatMap((result) => {
    const partner = partners.get(result);
    const faultIsGone = !partner && result.kind === "fault" && (!result.file || again.files.includes(result.file));
    if (faultIsGone) {
      flaky.add(testKey(result));
      return [];
    }
    if (!partner || partner.status === "skipped" || partner.status === result.status) return [result];
    if (result.status === "skipped") return [partner];
    flaky.add(testKey(result));
    return [isFailure(result) ? partner : result];
  });
  return { results: [...results, ...added], flaky: [...flaky] };
}
