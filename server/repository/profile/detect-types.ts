import { posix } from "node:path";
import { dependenciesOf, type Package, type Packages } from "./packages";
import { programOf, purposeOf, rewritesFiles, runOnce } from "./programs";
import { stepsOf, stepsOfScript, type ShellStep } from "./scripts";
import { configFile, type Tsconfigs } from "./tsconfig";
import type { CalledScript } from "./workflows";

/** Scripts that exist to check types, whichever program they use. */
const DEDICATED = /^(type-?check|(check|test|lint)[:-](types?|tsc?|type-?check)|types?[:-]check|ts[:-]?check)$/i;
/** Scripts that count only if they run a checker, likeliest first. */
const POSSIBLE = ["tsc", "types", "check", "test", "lint", "compile"];
const STRICTER = "tsconfig.agent.json";
const TYPESCRIPT = /\.[cm]?tsx?$/;

export async function detectTypecheck(
  packages: Packages,
  tsconfigs: Tsconfigs,
  inCi: readonly CalledScript[],
): Promise<ShellStep[]> {
  const { top, members } = packages;
  const scripted = fromScripts(top, packages);
  if (scripted.length > 0) return scripted;

  const unscripted = async (owner: Package): Promise<ShellStep[]> => {
    const own = await withinOtherScripts(owner, packages, tsconfigs, inCi);
    return own.length > 0 ? own : byDefault(owner, packages, tsconfigs);
  };
  // A workspace's top config often holds only shared options. Compiling every package with it gives false errors.
  const referenced = await tsconfigs.referencedBy(configFile(top.folder));
  const steps = referenced.length > 0 ? await unscripted(top) : [];
  for (const member of members) {
    if (referenced.some((path) => path.startsWith(`${member.folder}/`))) continue;
    const own = fromScripts(member, packages);
    steps.push(...(own.length > 0 ? own : await unscripted(member)));
  }
  const sources = posix.join(top.folder, "src/");
  const hasOwnSources =
    !members.some(({ folder }) => folder.startsWith(sources)) &&
    [...packages.paths].some((path) => path.startsWith(sources) && TYPESCRIPT.test(path));
  if (referenced.length === 0 && (steps.length === 0 || hasOwnSources)) steps.unshift(...(await unscripted(top)));
  return steps;
}

/** A check with each tsconfig.agent.json, to run after the project's `own`, unless it is among those. */
export function stricterChecks(packages: Packages, own: readonly ShellStep[]): ShellStep[] {
  const covered = new Set(own.map(tsconfigOf));
  return [packages.top, ...packages.members].flatMap((owner) => {
    const config = configFile(owner.folder, STRICTER);
    if (!packages.paths.has(config) || covered.has(config)) return [];
    return stepsOf(`${checkerOf(owner)} --noEmit -p ${STRICTER}`, owner.folder, packages);
  });
}

/** The config file that a compiler's step names. */
export function tsconfigOf({ cwd, words }: ShellStep): string {
  const flag = words.findIndex((word) => /^(-p|--project|-b|--build)$/.test(word));
  return configFile(cwd, flag === -1 || words[flag + 1]?.startsWith("-") ? undefined : words[flag + 1]);
}

function fromScripts(owner: Package, packages: Packages): ShellStep[] {
  const names = Object.keys(owner.scripts);
  const dedicated = names.filter((name) => DEDICATED.test(name)).sort((a, b) => a.length - b.length);
  const stepsIn = (name: string): ShellStep[] => stepsOfScript(owner, name, packages).map(runOnce);
  const isChecker = (step: ShellStep): boolean => purposeOf(step) === "types";
  const isCheckerOrSetUp = (step: ShellStep): boolean =>
    isChecker(step) || (purposeOf(step) === "other" && !rewritesFiles(step));

  for (const name of [...dedicated, ...POSSIBLE.filter((each) => names.includes(each))]) {
    const steps = stepsIn(name);
    const upToChecker = steps.slice(0, steps.findLastIndex(isChecker) + 1);
    // What else a script for tests or lint runs is no set-up for the compiler.
    const kept = upToChecker.filter(name === "test" || name === "lint" ? isChecker : isCheckerOrSetUp);
    if (kept.length === 0) continue;
    // The test script may compile more, such as tests of types, and the test command leaves that out.
    const covered = new Set(kept.filter(isChecker).map(subjectOf));
    const more = stepsIn("test").filter((step) => isChecker(step) && step.words.includes("--noEmit"));
    return [...kept, ...more.filter((step) => !covered.has(subjectOf(step)))];
  }
  // attw looks at a packed release, and is no substitute for the compiler.
  return dedicated.flatMap(stepsIn).filter((step) => isCheckerOrSetUp(step) && programOf(step) !== "attw");
}

/** The checker's call within a script that CI runs, or within the build, if it compiles the package's own tsconfig. */
async function withinOtherScripts(
  owner: Package,
  packages: Packages,
  tsconfigs: Tsconfigs,
  inCi: readonly CalledScript[],
): Promise<ShellStep[]> {
  const config = configFile(owner.folder);
  const called = inCi.filter((call) => call.owner.folder === owner.folder).map(({ script }) => script);
  const checkers = [...called, "build"]
    .filter((name) => owner.scripts[name])
    .flatMap((name) => stepsOfScript(owner, name, packages).map(runOnce))
    .filter((step) => step.cwd === owner.folder && purposeOf(step) === "types" && subjectOf(step) === config);
  const onlyRefers = await tsconfigs.onlyRefers(config);
  const emits = await tsconfigs.emitsJavaScript(config);
  const checksAll = ({ words }: ShellStep): boolean =>
    !/tsc$|^tsgo$/.test(words[0] ?? "") ||
    (words.some((word) => /^(-b|--build)$/.test(word))
      ? onlyRefers
      : !onlyRefers && (words.includes("--noEmit") || !emits));
  return checkers.filter((step) => step.words.length > 0 && checksAll(step)).slice(0, 1);
}

/** What a compiler's step compiles: the files that it lists, or else its project. */
function subjectOf(step: ShellStep): string {
  const files = step.words.filter((word) => TYPESCRIPT.test(word)).map((file) => posix.join(step.cwd, file));
  return files.join(" ") || tsconfigOf(step);
}

async function byDefault(owner: Package, packages: Packages, tsconfigs: Tsconfigs): Promise<ShellStep[]> {
  const config = configFile(owner.folder);
  if (!packages.paths.has(config)) return [];
  // With references, `tsc --noEmit` checks none of them and may check nothing at all.
  const flag = (await tsconfigs.referencedBy(config)).length > 0 ? "-b" : "--noEmit";
  return stepsOf(`${checkerOf(owner)} ${flag}`, owner.folder, packages);
}

function checkerOf(owner: Package): string {
  const installed = dependenciesOf(owner);
  if (installed["vue-tsc"]) return "vue-tsc";
  // The package of that name is no compiler, and its program takes the place of TypeScript's.
  if (installed.tsc && installed.typescript) return "node_modules/typescript/bin/tsc";
  return installed["@typescript/native-preview"] && !installed.typescript ? "tsgo" : "tsc";
}
