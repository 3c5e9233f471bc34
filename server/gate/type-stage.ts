import { checkTypes } from "../compiler/check";
import { compareDiagnostics, isSyntaxOrConfig, type DiagnosticChanges } from "../compiler/compare";
import { describeTypeErrors } from "../compiler/feedback";
import type { TypeReport } from "../compiler/report";
import { count, listSome } from "../core/base/text";
import type { Finding } from "../core/model/verdict";
import { rewriteOutcome } from "./change-rules";
import { failed, notRun, passed, preexisting, type Outcome } from "./outcome";
import { cleanLines, excerpt, FEEDBACK_LINES } from "./output";
import { timeoutAfter, type TreeUnderTest } from "./tree-under-test";

export interface TypeStage extends DiagnosticChanges {
  outcome: Outcome;
  findings: Finding[];
  report: TypeReport | null;
}

export const NO_DIAGNOSTICS: DiagnosticChanges = { introduced: [], fixed: [], preexisting: [] };

/** The base's time says little: a warm compiler may have taken a hundredth of what a cold one needs. */
const SHORTEST_TIMEOUT_MS = 10 * 60_000;

/** With `within` it is a probe and not a verdict: the check is quick, and only the new errors in those files count. */
export async function checkTypeStage(
  underTest: TreeUnderTest,
  base: TypeReport | null,
  within?: (file: string) => boolean,
): Promise<TypeStage> {
  if (!base)
    return {
      ...NO_DIAGNOSTICS,
      outcome: notRun("types", "The project has no type check."),
      findings: [],
      report: null,
    };
  underTest.announce("Checking the types");
  const timeoutMs = Math.max(timeoutAfter(base), SHORTEST_TIMEOUT_MS);
  const options = { signal: underTest.context.signal, timeoutMs, quick: within !== undefined };
  const report = await checkTypes(underTest.workspace, underTest.snapshot, options);
  const all = compareDiagnostics(base.diagnostics, report.diagnostics, underTest.changes);
  // An error that a syntax error hides is not mended, and that syntax error matters wherever it is.
  const hides = report.broken !== null || all.introduced.some(isSyntaxOrConfig);
  const changes = hides
    ? { ...all, fixed: [] }
    : { ...all, introduced: all.introduced.filter(({ file }) => !file || !within || within(file)) };
  const outcome = await outcomeOf(underTest, report, changes);
  const isUnseen = within && !outcome.fault && report.checkedFiles?.some(within) === false;
  return {
    ...changes,
    outcome: isUnseen ? notRun("types", "The type check covers no file there.") : outcome,
    findings: droppedFiles(underTest, base, report),
    report,
  };
}

async function outcomeOf(underTest: TreeUnderTest, report: TypeReport, changes: DiagnosticChanges): Promise<Outcome> {
  const { introduced, preexisting: old } = changes;
  const { output } = report;
  if (introduced.length > 0) {
    const { workspace, snapshot } = underTest;
    const fault = {
      stage: introduced.some(isSyntaxOrConfig) ? ("syntax" as const) : ("types" as const),
      identities: introduced.map(({ file, code, message }) => `${file} ${code} ${message.split("\n")[0]}`),
      details: await describeTypeErrors(
        { clone: workspace.clone, tree: snapshot.tree },
        introduced,
        FEEDBACK_LINES - 1,
      ),
    };
    return failed("types", `The change has ${count(introduced.length, "new type error")}.`, fault, output);
  }
  if (report.broken) {
    const [message = ""] = report.broken.split("\n");
    const details = excerpt(cleanLines(output, underTest.workspace.root), FEEDBACK_LINES - 1);
    return failed("types", message, { stage: "syntax", identities: [message.replace(/\d+/g, "#")], details }, output);
  }
  const rewritten = await underTest.rewrittenFiles();
  if (rewritten.length > 0) return rewriteOutcome("types", rewritten, "types", output);
  if (old.length > 0) return preexisting("types", `No new errors; ${old.length} as on the base.`, output, true);
  for (const step of await underTest.steps(underTest.snapshot.profile.typecheck)) underTest.succeeded(step);
  const files = report.checkedFiles ? ` in ${count(report.checkedFiles.length, "file")}` : "";
  return passed("types", `No errors${files}.`, output);
}

/** Files that the compiler saw on the base, that are still there, and that it sees no longer. */
function droppedFiles(underTest: TreeUnderTest, base: TypeReport, report: TypeReport): Finding[] {
  if (!base.checkedFiles || !report.checkedFiles) return [];
  const checked = new Set(report.checkedFiles);
  const config = underTest.changes.find(({ path }) => /(^|\/)[tj]sconfig[^/]*\.json$/.test(path));
  const dropped = base.checkedFiles
    .map((before) => ({ before, now: underTest.pathOf(before) }))
    // With the same settings and the same name, a file drops out only because nothing imports it any more.
    .filter(({ before, now }) => underTest.files.has(now) && !checked.has(now) && (config || before !== now))
    .map(({ now }) => now);
  const [first] = dropped;
  if (!first) return [];
  const message = `The type check no longer covers ${listSome(dropped)}.`;
  return [{ kind: "config_weakened", file: config?.path ?? first, line: null, message }];
}
