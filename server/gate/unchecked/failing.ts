import ts from "typescript";
import { isScript, parseScript } from "../../compiler/syntax/nodes";
import { firstLine } from "../../core/base/text";
import { testCalls } from "../../findings/declared-tests";
import { isFixture, isTestFile } from "../../findings/test-files";
import { purposeOf } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import { describeStep, type RedStep } from "../checks/command";
import { cleanLines } from "../output";
import { isWithin } from "../paths";
import { couldName } from "../suites/declarations";
import { isFailure, lackingBrowser, type TestResult } from "../suites/report";
import { isSuite } from "../suites/run-suite";
import type { TestTally } from "../suites/stage";
import { MISSING_SURROUNDINGS } from "../suites/way-of-failing";
import { causeOf, errorIn } from "./causes";
import { whyFiltered } from "./filtered";
import { distinct, RUNS_ELSEWHERE, type Gap } from "./gap";
import type { Survey } from "./survey";

const FAILS_DIFFERENTLY = "failed on the base too, but in another way";
const FAILS_HERE = "failed here, as on the base";
const COMPARE = "The change has altered how it fails, and may have broken more: read its output, or mend it first.";

const CONDITIONAL_SKIP =
  /\.(skipIf|runIf)\(|\bskip\s*:\s*(?!true|["'`])\S|[?:]\s*\w+\.skip\b|\b(t|ctx|context|this)\.skip\(|^\s*skip\(/;
const FOR_ANOTHER_SYSTEM = /platform|win32|darwin|is_?(win|mac|bun|deno)/i;

const ASSERTED = /AssertionError|\bexpect(ed)?\b|Difference|Value is not/i;
const RAN_TO_ITS_END = /\b\d+ (passing|failing|pass|fail|(tests?|specs?)\b)/;
const CRASHED = /\b(Type|Reference|Syntax|Range)Error\b|^\s*Error: |"(before|after) \w+" hook|Uncaught exception/m;
const COULD_NOT_START = /: (command )?not found$|Oops! Something went wrong|^\w*Error\b( \[\w+\])?:/m;

/** The tests that the base excuses, though they say nothing about the changed code that they reach. */
export async function gapsOfTests(survey: Survey, tally: TestTally): Promise<Gap[]> {
  const gaps: Gap[] = [];
  for (const test of tally.preexisting) {
    const isAltered = tally.altered.includes(test);
    // An error that nothing caught stops no test.
    const isStray = test.kind === "fault" && test.name.startsWith("Unhandled");
    if (!isAltered && isStray) continue;
    if (!isAltered && test.kind === "test" && test.asserted) {
      const cause = await readsFiltered(survey, test.file ? [test.file] : []);
      if (cause) gaps.push({ ...(await gapOfFile(survey, tally, test.file)), fate: FAILS_HERE, cause });
      continue;
    }
    const gap = await gapOfFile(survey, tally, test.file);
    if (gap.changed.length === 0) continue;
    const browser = lackingBrowser(test);
    const what = browser
      ? { subject: `Playwright's tests in ${browser}`, fate: "did not run" }
      : { fate: "stopped before an assertion here" };
    gaps.push(
      isAltered
        ? { ...gap, fate: FAILS_DIFFERENTLY, cause: `It now says "${errorIn(test.message ?? "")}". ${COMPARE}` }
        : { ...gap, ...what, cause: await whyStopped(survey, test) },
    );
  }
  return [...gaps, ...(await skippedHere(survey, tally))];
}

async function gapOfFile(
  { reach, underTest, scriptsOf }: Survey,
  tally: TestTally,
  file: string | null,
  step: ShellStep | undefined = file ? tally.files.get(file) : tally.stalledRunners[0],
): Promise<Omit<Gap, "fate" | "cause">> {
  return {
    subject: file ?? (step ? describeStep(step) : "The test run"),
    changed: file ? await reach.fromTest(file) : reach.fromFolder(underTest.snapshot.profile.root),
    path: file ?? undefined,
    scripts: step ? scriptsOf(step) : [],
  };
}

/** An assertion on a file that is encrypted here fails on both sides, and may well pass in the user's checkout. */
async function readsFiltered({ reach, around }: Survey, files: readonly string[]): Promise<string | undefined> {
  if (around.filtered.size === 0) return undefined;
  const run = [...reach.graph.below([...files])];
  return whyFiltered([...run, ...(await reach.read(run)).values()].join("\n"), around.filtered);
}

export async function whyStopped({ reach, around }: Survey, { file, message = "" }: TestResult): Promise<string> {
  const run = [...reach.graph.below(file ? [file] : [])];
  const missing = /Cannot find|Failed to (load|resolve)|ERR_MODULE_NOT_FOUND/.test(message)
    ? run.flatMap((path) => reach.graph.missingImportsOf(path))
    : [];
  const code = [...(await reach.read(run)).values()].join("\n");
  return causeOf({ said: message, folder: reach.homeOf(file ?? "."), missing, code }, around);
}

/** Tests that skip themselves for want of something, such as a database. One that is written as skipped runs nowhere. */
async function skippedHere(survey: Survey, tally: TestTally): Promise<Gap[]> {
  const { reach } = survey;
  const broken = new Set(
    tally.results.filter((test) => isFailure(test) && test.kind === "fault").map(({ file }) => file),
  );
  const skipped = tally.results.filter(({ status, file }) => status === "skipped" && !broken.has(file));
  const gaps: Gap[] = [];
  // A runner with no report doesn't say in which of its files it skipped.
  const unreported = new Map(
    tally.skippingRunners.flatMap((step) =>
      [...survey.underTest.files.keys()]
        .filter((path) => isWithin(step.cwd, path) && isScript(path) && isTestFile(path) && !isFixture(path))
        .filter((path) => !tally.files.has(path))
        .map((path) => [path, step] as const),
    ),
  );
  for (const file of distinct([...skipped.flatMap((test) => test.file ?? []), ...unreported.keys()])) {
    const texts = await reach.read([...reach.graph.below([file])].filter((path) => path === file || isTestFile(path)));
    const marked = testCalls(parseScript(file, texts.get(file) ?? "")).filter(
      ({ modifier }) => modifier && modifier !== "only",
    );
    const guards = marked.map(({ call }) => ts.findAncestor(call, ts.isIfStatement)?.expression.getText());
    const condition = [
      ...[...texts.values()].flatMap(linesOf).filter((line) => CONDITIONAL_SKIP.test(line)),
      ...guards,
    ].find((line) => line && !FOR_ANOTHER_SYSTEM.test(line));
    if (!condition) continue;
    const written = marked.filter((_, index) => !guards[index]);
    const isWritten = (test: TestResult): boolean => written.some(({ name }) => couldName(name, test.name));
    const runner = unreported.get(file);
    if (!runner && skipped.every((test) => test.file !== file || isWritten(test))) continue;
    const cause = `The condition is in \`${firstLine(condition, 100)}\`: give it what it asks for in the project's Settings, or, ${RUNS_ELSEWHERE}.`;
    gaps.push({ ...(await gapOfFile(survey, tally, file, runner)), fate: "skipped tests here", cause });
  }
  return gaps;
}

/** A condition that a formatter has spread over lines counts as one. */
function linesOf(text: string): string[] {
  return text.replace(/\r?\n[ \t]*(?=[?:] )/g, " ").split("\n");
}

/** A command that fails as on the base, and of which only the output can tell whether it got to its work. */
export async function gapOfCommand(survey: Survey, red: RedStep, runsTests: boolean): Promise<Gap[]> {
  const { underTest, reach, around, scriptsOf } = survey;
  const { step } = red;
  if (red.hasReported) return [];
  const said = cleanLines(red.output, underTest.workspace.root).slice(1).join("\n");
  const isRunner =
    runsTests || isSuite(step) || purposeOf(step) === "test" || /\b(playwright|cypress)\b/.test(step.text);
  const hasEnded = RAN_TO_ITS_END.test(said);
  const didItsWork = isRunner
    ? hasEnded && ASSERTED.test(said) && !CRASHED.test(said) && !MISSING_SURROUNDINGS.test(said)
    : !COULD_NOT_START.test(said);

  // A runner that got to its end names the files with failures, and the others have passed.
  const named = [...underTest.files.keys()].filter(
    (path) => isRunner && hasEnded && isTestFile(path) && said.includes(path),
  );
  const filtered = await readsFiltered(survey, named);
  if (didItsWork && !red.altered && !filtered) return [];
  const reached = [];
  for (const file of named) reached.push(...(await reach.fromTest(file)));
  const gap = {
    subject: describeStep(step),
    changed: named.length > 0 ? distinct(reached) : reach.fromFolder(step.cwd),
    scripts: scriptsOf(step),
  };
  if (didItsWork && filtered) return [{ ...gap, fate: FAILS_HERE, cause: filtered }];
  if (didItsWork) return [{ ...gap, fate: FAILS_DIFFERENTLY, cause: COMPARE }];
  const fate = isRunner ? "stopped before an assertion here" : "could not run here";
  return [{ ...gap, fate, cause: causeOf({ said, folder: step.cwd }, around) }];
}
