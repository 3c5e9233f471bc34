import { posix } from "node:path";
import semver from "semver";
import type { Clone } from "../clone";
import { prismaSteps } from "./detect-prisma";
import { dependenciesOf, neededBy, type Package, type Packages } from "./packages";
import { isSameStep, purposeOf, rewritesFiles } from "./programs";
import { stepsOf, stepsOfScript, type ShellStep } from "./scripts";
import type { CalledScript } from "./workflows";

/** Frameworks whose types are generated and not committed, with the first version that has the command. */
const GENERATORS = [
  { dependency: "next", since: "15.5.0", command: "next typegen" },
  { dependency: "@sveltejs/kit", since: "1.0.0", command: "svelte-kit sync" },
  { dependency: "nuxt", since: "3.0.0", command: "nuxt prepare" },
  { dependency: "astro", since: "2.0.0", command: "astro sync" },
  { dependency: "@react-router/dev", since: "7.0.0", command: "react-router typegen" },
];

const GENERATES = /(^|[:_-])(gen|generate|codegen|typegen|compile|sync)($|[:_-])/;
/** Prisma's client is generated apart, Drizzle generates migrations, and the others download. */
const NOT_FROM_SOURCES = /\b(prisma|drizzle-kit|curl|wget|docker)\b|\bhttps?:/;
const BUILDS_APP =
  /\b(next|nux[it]|astro|remix|react-router|react-scripts|ng|expo|storybook) (vite:)?(build|generate|export)\b/;

/** The commands that make what the checks import and git doesn't hold: generated code, and siblings' builds. */
export async function detectPrepare(
  clone: Clone,
  commit: string,
  packages: Packages,
  jobs: readonly CalledScript[][],
): Promise<ShellStep[][]> {
  const { top, members } = packages;
  const everyone = [...members, top];
  const imported = new Set(everyone.flatMap((dependent) => neededBy(dependent, members)));
  const unbuilt = members.filter((member) => imported.has(member) && needsBuilding(member, packages));
  const builds = (owner: Package): boolean =>
    owner === top ? unbuilt.some(({ scripts }) => !scripts.build) : unbuilt.includes(owner);
  // The top build is for the members with none of their own. It often builds the applications too, which nothing imports.
  const isNeeded = (owner: Package, step: ShellStep): boolean =>
    owner !== top ||
    !(BUILDS_APP.test(step.text) || members.some(({ folder, scripts }) => folder === step.cwd && scripts.build));
  const commands: ShellStep[][] = [];
  for (const owner of everyone) {
    commands.push(await prismaSteps(clone, commit, owner, packages), ...generators(owner, packages));
    if (builds(owner)) commands.push(buildSteps(owner, packages).filter((step) => isNeeded(owner, step)));
  }
  commands.push(...generatedInCi(jobs, packages, commands.flat()));
  return commands.filter((steps) => steps.length > 0);
}

function generators(owner: Package, packages: Packages): ShellStep[][] {
  const installed = dependenciesOf(owner);
  const commands = GENERATORS.filter(({ dependency, since }) => {
    const spec = installed[dependency];
    const catalog = /^catalog:(.*)/.exec(spec ?? "")?.[1];
    const range = semver.validRange(
      catalog === undefined ? spec : packages.catalogs[catalog || "default"]?.[dependency],
    );
    return range !== null && semver.subset(range, `>=${since}`);
  }).map(({ command }) => command);
  return commands.map((command) => stepsOf(command, owner.folder, packages));
}

/** The scripts that a job runs to generate code, before it checks any. */
function generatedInCi(jobs: readonly CalledScript[][], packages: Packages, done: readonly ShellStep[]): ShellStep[][] {
  const known = [...done];
  const stepsIn = ({ owner, script }: CalledScript): ShellStep[] => stepsOfScript(owner, script, packages);
  const isCheck = (call: CalledScript): boolean =>
    stepsIn(call).some((step) => /types|test|lint/.test(purposeOf(step)));
  return jobs
    .flatMap((job) => job.slice(0, Math.max(job.findIndex(isCheck), 0)))
    .filter(
      ({ owner, script }) =>
        GENERATES.test(script) && [packages.top, ...packages.members].some(({ folder }) => folder === owner.folder),
    )
    .map(stepsIn)
    .filter((steps) => !steps.some(({ text }) => NOT_FROM_SOURCES.test(text) || BUILDS_APP.test(text)))
    .map((steps) => {
      const fresh = steps.filter((step) => !known.some((other) => isSameStep(other, step)));
      known.push(...fresh);
      return fresh;
    });
}

function buildSteps(owner: Package, packages: Packages): ShellStep[] {
  const steps = owner.scripts.build ? stepsOfScript(owner, "build", packages) : [];
  return steps.filter((step) => !(/lint|format/.test(purposeOf(step)) || rewritesFiles(step)));
}

/** Whether a package's importers are sent to a file that isn't committed. */
function needsBuilding({ folder, main, types, exports }: Package, { paths }: Packages): boolean {
  const targets = (value: unknown): string[] =>
    typeof value === "string"
      ? [value]
      : typeof value === "object" && value
        ? Object.values(value).flatMap(targets)
        : [];
  return targets(exports ?? [main, types]).some((target) => {
    const [start = ""] = posix.join(folder, target).split("*");
    return ![...paths].some((path) => path.startsWith(start));
  });
}
