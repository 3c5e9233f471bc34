import { posix } from "node:path";
import { isScript } from "../../compiler/syntax/nodes";
import { protectedBy } from "../../core/model/protected-paths";
import { declaredTests } from "../../findings/declared-tests";
import { isFixture, isTestFile } from "../../findings/test-files";
import { SUITE_SCRIPT } from "../../repository/profile/detect-suites";
import { isSameStep, purposeOf } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import { isSideShow, isSource, isWithin } from "../paths";
import { DRIVES_BROWSER } from "../reach";
import { isSuite } from "../suites/run-suite";
import { RUNS_ELSEWHERE, type Gap } from "./gap";
import type { Script, Survey } from "./survey";

const BROWSER_RUNNER = /\b(playwright test|cypress run)\b/;
/** The compiler runs tests of types, and nothing runs a benchmark. */
const NOT_FOR_A_RUNNER = /test-d[./]|\.tst\.|\.bench\.|\.d\.[cm]?ts$|(^|\/)(types?|bench(marks?)?|__mocks__|\.[^/]+)\//;

/** What the test commands of all the checked packages came to. */
export interface Ran {
  /** Every step of a test command or another check. */
  steps: readonly ShellStep[];
  /** The steps of the other checks and the acceptance command, which give no report. */
  checks: readonly ShellStep[];
  files: ReadonlySet<string>;
  /** Runners that don't say which files they ran. */
  unreported: readonly ShellStep[];
}

/** The suites that reach changed code, and that no command has run. */
export async function gapsOfLeftOut(survey: Survey, ran: Ran): Promise<Gap[]> {
  const byFile = await unrunFiles(survey, ran);
  const told = new Set(byFile.flatMap(({ scripts = [] }) => scripts));
  const byScript = survey.scripts
    .filter(({ name, folder }) => SUITE_SCRIPT.test(name) && !told.has(name) && !isSideShow(`${folder}/`))
    .filter((script) => isUnrun(script, ran))
    .map(({ name, folder }) => ({
      subject: `\`${name}\`${folder === "." ? "" : ` in ${folder}`}`,
      fate: "did not run",
      cause: leftOut(name),
      changed: survey.reach.fromFolder(folder).filter(isSource),
      scripts: [name],
    }));
  return [...byFile, ...byScript];
}

/** Where the files can tell, they decide: a script may only pick out tests that the usual command runs too. */
function isUnrun({ steps, folder }: Script, ran: Ran): boolean {
  const filesTell = (step: ShellStep): boolean =>
    BROWSER_RUNNER.test(step.text) || (isSuite(step) && !ran.unreported.some(({ cwd }) => isWithin(cwd, folder)));
  const last = steps.findLast((step) => purposeOf(step) === "test") ?? steps.at(-1);
  if (!last || purposeOf(last) === "nothing" || steps.some(filesTell)) return false;
  return !ran.steps.some((step) => isSameStep(step, last));
}

async function unrunFiles(survey: Survey, ran: Ran): Promise<Gap[]> {
  const { underTest, reach } = survey;
  const { graph } = reach;
  // One file may declare tests for others to run.
  const imported = graph.below(ran.files);
  const candidates = [...underTest.files.keys()].filter(
    (path) =>
      isScript(path) &&
      isTestFile(path) &&
      !imported.has(path) &&
      !isFixture(path) &&
      !isSideShow(path) &&
      !NOT_FOR_A_RUNNER.test(path),
  );
  const gaps: Gap[] = [];
  for (const file of candidates) {
    const names = [...graph.below([file])].filter(isTestFile).flatMap((path) => graph.specifiersOf(path));
    const browser = /\.cy\.\w+$|(^|\/)cypress\//.test(file)
      ? "cypress"
      : names.some((name) => DRIVES_BROWSER.test(name))
        ? "playwright"
        : null;
    const mayHaveRun = (step: ShellStep): boolean =>
      isWithin(step.cwd, file) && (browser === null) !== BROWSER_RUNNER.test(step.text);
    const isFor = (step: ShellStep): boolean =>
      browser !== null || wordsOf(file).some((word) => [step.text, ...survey.scriptsOf(step)].join(" ").includes(word));
    const checks = ran.checks.filter((step) => purposeOf(step) === "test" || BROWSER_RUNNER.test(step.text));
    if ([...ran.unreported, ...checks.filter(isFor)].some(mayHaveRun)) continue;
    const changed = await reach.fromTest(file);
    if (changed.length === 0 || declaredTests(file, (await reach.read([file])).get(file) ?? "").length === 0) continue;
    const scripts = scriptsFor(survey, ran, file, browser);
    gaps.push({ subject: file, fate: "did not run", cause: leftOut(scripts[0]), changed, path: file, scripts });
  }
  return gaps;
}

/** The scripts that seem to be for a test file, likeliest first. */
function scriptsFor({ scripts }: Survey, ran: Ran, file: string, browser: string | null): string[] {
  const words = wordsOf(file);
  const unrun = scripts.filter(
    ({ name, folder, steps }) =>
      isWithin(folder, file) &&
      (SUITE_SCRIPT.test(name) || steps.some((step) => purposeOf(step) === "test" || BROWSER_RUNNER.test(step.text))) &&
      steps.some((step) => !ran.steps.some((other) => isSameStep(step, other))),
  );
  const names = ({ cwd, words: given }: ShellStep): boolean =>
    given
      .slice(1)
      .some((word) => /[/*]|\.\w+$|^tests?$/.test(word) && protectedBy([`/${posix.join(cwd, word)}`])(file));
  const isNamedAlike = ({ name }: Script): boolean => name.split(/[:_-]/).some((word) => words.includes(word));
  const ofBrowser = unrun.filter(({ steps }) => browser && steps.some(({ text }) => text.includes(browser)));
  // A shell script doesn't show which runner it starts.
  const hidesRunner = ({ steps }: Script): boolean => steps.every((step) => purposeOf(step) === "other");
  const fitting = !browser
    ? unrun.filter((script) => script.steps.some(names) || isNamedAlike(script))
    : ofBrowser.length > 0
      ? ofBrowser
      : unrun.filter((script) => hidesRunner(script) && isNamedAlike(script));
  // With no test command at all, the usual script is the one that was left out.
  const usual = ran.files.size + ran.unreported.length === 0 ? ["test"] : [];
  return [...fitting.map(({ name }) => name).sort((a, b) => a.length - b.length), ...usual];
}

/** What tells a test file's path from any other's, such as "e2e". */
function wordsOf(file: string): string[] {
  return file
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => !/^(tests?|specs?|src|[cm]?[jt]sx?|.?)$/.test(word));
}

function leftOut(script: string | undefined): string {
  const cause = script && script !== "test" ? `The test command leaves out \`${script}\`` : "No test command runs it";
  return `${cause}: add it to the test command, or, ${RUNS_ELSEWHERE}.`;
}
