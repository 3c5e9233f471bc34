import { posix } from "node:path";
import { tsconfigOf } from "./detect-types";
import { dependenciesOf, type Package, type Packages } from "./packages";
import { isPlaywright, programOf, purposeOf, rewritesFiles, runOnce } from "./programs";
import { stepsOf, stepsOfScript, type ShellStep } from "./scripts";
import type { Tsconfigs } from "./tsconfig";

const TEST_SCRIPTS = [
  "test",
  "test:unit",
  "test-unit",
  "test:run",
  "test:ci",
  "tests",
  "unit",
  "vitest",
  "jest",
  "test:watch",
];
const LINT_SCRIPTS = ["lint", "lint:check", "check:lint", "test:lint", "lint:ci"];

export async function detectTests(packages: Packages, tsconfigs: Tsconfigs): Promise<ShellStep[]> {
  const fromTop = await fromScripts(packages.top, packages, tsconfigs);
  if (fromTop.length > 0) return fromTop;
  const steps: ShellStep[] = [];
  for (const member of packages.members) steps.push(...(await fromScripts(member, packages, tsconfigs)));
  if (steps.length > 0) return steps;

  const installed = dependenciesOf(packages.top);
  const usesBun = ["bun.lock", "bun.lockb", "bunfig.toml"].some((name) =>
    packages.paths.has(posix.join(packages.top.folder, name)),
  );
  const runner = installed.vitest ? "vitest run" : installed.jest ? "jest" : usesBun ? "bun test" : null;
  const hasTests = [...packages.paths].some((path) => /\.(test|spec)\.[cm]?[jt]sx?$|(^|\/)__tests__\//.test(path));
  return runner && hasTests ? stepsOf(runner, packages.top.folder, packages) : [];
}

/** The first lint script that rewrites nothing, or else the linters that the test script runs. */
export function detectLint(packages: Packages): ShellStep[] {
  const inPackage = (owner: Package): ShellStep[] => {
    const stepsIn = (name: string): ShellStep[] => (owner.scripts[name] ? stepsOfScript(owner, name, packages) : []);
    const scripts = [
      ...LINT_SCRIPTS.map((name) => stepsIn(name).filter((step) => !/types|test|nothing/.test(purposeOf(step)))),
      stepsIn("test").filter((step) => purposeOf(step) === "lint"),
    ];
    return scripts.find((steps) => steps.length > 0 && !steps.some(rewritesFiles)) ?? [];
  };
  const fromTop = inPackage(packages.top);
  return fromTop.length > 0 ? fromTop : packages.members.flatMap(inPackage);
}

async function fromScripts(owner: Package, packages: Packages, tsconfigs: Tsconfigs): Promise<ShellStep[]> {
  for (const name of TEST_SCRIPTS.filter((each) => owner.scripts[each])) {
    const steps: ShellStep[] = [];
    for (const step of stepsOfScript(owner, name, packages).map(runOnce)) {
      if (await servesTests(step, tsconfigs)) steps.push(step);
    }
    const kept = withoutAftermath(steps);
    if (kept.some((step) => purposeOf(step) !== "types")) return kept;
  }
  return [];
}

/** Whether a step runs tests, or may build what they load. Lint and types are checked apart, and compared apart. */
async function servesTests(step: ShellStep, tsconfigs: Tsconfigs): Promise<boolean> {
  const purpose = purposeOf(step);
  if (purpose !== "types") return purpose === "test" || purpose === "other";
  if (!/^(tsc|tsgo)$/.test(programOf(step)) || step.words.includes("--noEmit")) return false;
  return tsconfigs.emitsJavaScript(tsconfigOf(step));
}

/** What a package does after its tests, such as to build and try the bundle, belongs to a release. */
function withoutAftermath(steps: ShellStep[]): ShellStep[] {
  const tested = new Set<string>();
  const finished = new Set<string>();
  return steps.filter((step, index) => {
    // A build may be what the browser tests visit.
    if (steps.slice(index).some((later) => later.cwd === step.cwd && isPlaywright(later))) return true;
    if (purposeOf(step) === "test") tested.add(step.cwd);
    else if (tested.has(step.cwd)) finished.add(step.cwd);
    return !finished.has(step.cwd);
  });
}
