import { posix } from "node:path";
import { protectedBy } from "../../core/model/protected-paths";
import type { Detection } from "./detection";
import { dependenciesOf, type Package } from "./packages";
import { buildFor, expectsServer, PLAYWRIGHT_CONFIGS } from "./playwright-server";
import { isPlaywright, isSameStep, programOf, purposeOf, rewritesFiles, runOnce } from "./programs";
import { stepsOf, stepsOfScript, type ShellStep } from "./scripts";
import type { CalledScript } from "./workflows";

const SLOW_KINDS = "e2e|int|integration|acceptance|functional|smoke|system";
export const SUITE_SCRIPT = new RegExp(`^(tests?[:_-](${SLOW_KINDS})|e2e|integration)([:_-](tests?|ci|run))?$`);
const SLOW_PATH = new RegExp(`(^|[/._-])(${SLOW_KINDS}|playwright)([/._-]|$)`);

/** Holdpoint gives the database and the browser itself. */
const PROVIDED = /^(\S+=\S* )*(docker(-compose)?|podman(-compose)?|playwright install(-deps)?)( |$)/;
/** These need a program that is no package, only measure, or aim at a server that is not this change's. */
const UNSUITED = /\b(cypress|deno)\b|\bbench\b|\bhttps?:\/\/(?!localhost|127\.0\.0\.1)/;
/** With none of these, a runner finds its files by the same settings in every script. */
const OWN_SETTINGS = /^(-c|-r|--(config|root|rootDir|dir|workspace|testRegex|testMatch|testPathIgnorePatterns))(=|$)/;
/** Flags that only say how a run is told or spread. */
const SAME_FILES =
  /^(run|-i|--(run|coverage.*|reporters?=.*|ci|silent|verbose|runInBand|passWithNoTests|maxWorkers=.*))$/;

interface Suite {
  owner: Package;
  name: string;
  steps: ShellStep[];
}

/**
 * The `usual` test steps, and then the suites that they leave out: those named as end-to-end or integration tests, and
 * those that CI runs. One that is declared to run elsewhere stays out, and so does one with no runner known here.
 */
export async function withFurtherSuites(
  detection: Detection,
  usual: readonly ShellStep[],
  inCi: readonly CalledScript[],
  elsewhere: readonly string[],
): Promise<ShellStep[]> {
  const chosen = [...usual];
  for (const suite of suitesOf(detection, inCi)) {
    const { steps } = suite;
    const runners = steps.filter(
      (step) => purposeOf(step) === "test" && !chosen.some((other) => runsTheSame(other, step)),
    );
    const last = runners.at(-1);
    if (!last || isDeclared(detection, suite, elsewhere) || (await isUnsuited(detection, steps))) continue;
    chosen.push(...steps.slice(0, steps.indexOf(last) + 1).filter((step) => runners.includes(step) || setsUp(step)));
  }
  const all: ShellStep[] = [];
  for (const step of chosen) all.push(...(isPlaywright(step) ? await buildFor(detection, step, all) : []), step);
  return all;
}

function suitesOf({ packages }: Detection, inCi: readonly CalledScript[]): Suite[] {
  const suites = [...packages.members, packages.top].flatMap((owner) => {
    const called = inCi.filter((call) => call.owner.folder === owner.folder).map(({ script }) => script);
    const named = Object.keys(owner.scripts).filter((name) => SUITE_SCRIPT.test(name));
    const own = [...new Set([...called, ...named])].map((name) => ({
      owner,
      name,
      steps: stepsOfScript(owner, name, packages),
    }));
    // Playwright's own template adds no script.
    const hasPlaywright =
      dependenciesOf(owner)["@playwright/test"] &&
      PLAYWRIGHT_CONFIGS.some((name) => packages.paths.has(posix.join(owner.folder, name)));
    if (!hasPlaywright || own.some(({ steps }) => steps.some(isPlaywright))) return own;
    return [...own, { owner, name: named[0] ?? "test:e2e", steps: stepsOf("playwright test", owner.folder, packages) }];
  });
  const isSlow = ({ steps }: Suite): number => Number(steps.some(isPlaywright));
  return suites.map((suite) => ({ ...suite, steps: suite.steps.map(runOnce) })).sort((a, b) => isSlow(a) - isSlow(b));
}

async function isUnsuited(detection: Detection, steps: readonly ShellStep[]): Promise<boolean> {
  const { packages } = detection;
  const lacksBun = !["bun.lock", "bun.lockb"].some((name) => packages.paths.has(posix.join(packages.top.folder, name)));
  if (steps.some((step) => UNSUITED.test(step.text) || (lacksBun && programOf(step) === "bun"))) return true;
  // A script of several programs may well start the server itself.
  const runner = steps.find((step) => isPlaywright(step) && step.words.length > 0);
  return runner !== undefined && expectsServer(detection, runner);
}

/** By its name, by a script that it shares a runner with, by its package, or by where its files lie. */
function isDeclared({ packages }: Detection, { owner, name, steps }: Suite, elsewhere: readonly string[]): boolean {
  if (elsewhere.length === 0) return false;
  const isNamed = protectedBy(elsewhere);
  const declared = [packages.top, ...packages.members].flatMap((each) =>
    elsewhere
      .filter((script) => Object.hasOwn(each.scripts, script))
      .flatMap((script) => stepsOfScript(each, script, packages)),
  );
  const runners = steps.filter((step) => purposeOf(step) === "test");
  const paths = runners.flatMap(({ cwd, words }) =>
    words.filter((word) => word.includes("/")).map((word) => posix.join(cwd, word)),
  );
  if (SUITE_SCRIPT.test(name) || runners.some(isPlaywright))
    paths.push(
      ...[...packages.paths].filter(
        (path) => SLOW_PATH.test(path) && !posix.relative(owner.folder, path).startsWith(".."),
      ),
    );
  return (
    elsewhere.includes(name) ||
    runners.some((runner) => declared.some((step) => isSameStep(step, runner))) ||
    [posix.join(owner.folder, "package.json"), ...paths].some(isNamed)
  );
}

function setsUp(step: ShellStep): boolean {
  return purposeOf(step) === "other" && !PROVIDED.test(step.text) && !rewritesFiles(step);
}

/** Whether `first` runs every test that `second` would. */
function runsTheSame(first: ShellStep, second: ShellStep): boolean {
  if (first.cwd !== second.cwd) return false;
  // The second may only add a wrapper, as for coverage.
  if (second.text.endsWith(first.text)) return true;
  if (!/^(vitest|jest|playwright)$/.test(programOf(first)) || programOf(first) !== programOf(second)) return false;
  const choosing = ({ words }: ShellStep): string[] =>
    words.slice(1).filter((word) => word !== "test" && !SAME_FILES.test(word));
  if (choosing(first).join() === choosing(second).join()) return true;
  return choosing(first).length === 0 && !choosing(second).some((word) => OWN_SETTINGS.test(word));
}
