import type { Step } from "../../project/profile/scripts";
import { pairUp } from "../findings/pairing";
import type { Trial } from "../trial";
import { isFailure, testKey, type SuiteReport, type TestResult } from "./report";
import { runSuite, type SuiteOptions } from "./run-suite";

export interface Settled {
  results: TestResult[];
  /** The keys of the tests that both failed and passed. In `results` they count as passed. */
  flaky: string[];
}

/**
 * Runs the files of some failures again. Whole files, because a test that an earlier one in its file always breaks
 * would pass by itself, and be taken for flaky.
 */
export async function retry(
  trial: Trial,
  step: Step,
  { results, flaky }: Settled,
  failures: readonly TestResult[],
  options: SuiteOptions,
): Promise<Settled> {
  const files = [...new Set(failures.map(({ file }) => file))];
  const selection = files.every((file) => file !== null) ? { only: files } : options.selection;
  const { report } = await runSuite(trial, step, { timeoutMs: options.timeoutMs, selection });
  if (!report.complete) return { results, flaky };
  const settled = settle(results, report);
  return { results: settled.results, flaky: [...new Set([...flaky, ...settled.flaky])] };
}

function settle(first: readonly TestResult[], again: SuiteReport): Settled {
  const { pairs, added } = pairUp(first, again.results, [testKey]);
  const partners = new Map(pairs);
  const flaky: string[] = [];
  const results = first.flatMap((result) => {
    const partner = partners.get(result);
    const faultIsGone = !partner && result.kind === "fault" && (!result.file || again.files.includes(result.file));
    if (faultIsGone) {
      flaky.push(testKey(result));
      return [];
    }
    if (!partner || partner.status === "skipped" || partner.status === result.status) return [result];
    if (result.status === "skipped") return [partner];
    flaky.push(testKey(result));
    return [isFailure(result) ? partner : result];
  });
  return { results: [...results, ...added], flaky };
}
