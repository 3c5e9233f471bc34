import { UserFacingError } from "../../core/base/errors";
import type { Profile, ProfileOverrides } from "../../core/model/profile";
import { MIGRATIONS_CHECK } from "../../core/model/services";
import type { Clone } from "../clone";
import { detectFormat } from "./detect-format";
import { detectPrepare } from "./detect-prepare";
import { detectPreview, onGivenPort } from "./detect-preview";
import { detectServices } from "./detect-services";
import { withFurtherSuites } from "./detect-suites";
import { detectLint, detectTests } from "./detect-tests";
import { detectToolchain } from "./detect-toolchain";
import { detectTypecheck, stricterChecks } from "./detect-types";
import { detectPackageManager } from "./package-manager";
import { readPackages } from "./packages";
import { readRepositoryConfig } from "./repository-config";
import { joinSteps, stepsOf, type ShellStep } from "./scripts";
import { Tsconfigs } from "./tsconfig";
import { scriptsInCi } from "./workflows";

/** Turns a check off. Were it run, it would pass, and so vouch for a change that nothing has looked at. */
const OFF = "true";
const OWN_CHECKS = ["change", "prepare", "types", "tests", "accept", "proof"];

/**
 * How to install and check a commit, given by its hash. Settings win over holdpoint.json, and that over detection.
 * Calls of package scripts are replaced by what this commit's scripts say, so no later change to them alters a check.
 * With `folder`, it is the profile of that package, of which holdpoint.json says nothing.
 */
export function resolveProfile(
  clone: Clone,
  commit: string,
  overrides: ProfileOverrides = {},
  folder?: string,
): Promise<Profile> {
  return clone.remember(["profile", commit, overrides, folder], async () => {
    const packages = await readPackages(clone, commit, folder);
    const config = folder === undefined ? await readRepositoryConfig(clone, commit) : {};
    const tsconfigs = new Tsconfigs(clone, commit);
    const root = packages.top.folder;
    const expand = (command: string): ShellStep[] => (command === OFF ? [] : stepsOf(command, root, packages));
    const written = (steps: ShellStep[]): string | null => joinSteps(steps, root) || null;
    const chosen = (key: "typecheck" | "test" | "format" | "preview"): ShellStep[] | null => {
      const command = overrides[key] ?? config[key];
      return command ? expand(command) : null;
    };

    const detection = { clone, commit, packages, overrides };
    const jobs = await scriptsInCi(clone, commit, packages);
    const declared = overrides.elsewhere ?? config.elsewhere ?? [];

    const prepare =
      (overrides.prepare ?? config.prepare)?.map(expand) ?? (await detectPrepare(clone, commit, packages, jobs));
    const typecheck = chosen("typecheck") ?? (await detectTypecheck(packages, tsconfigs, jobs.flat()));
    const usualTests = async (): Promise<ShellStep[]> =>
      withoutPrepared(await detectTests(packages, tsconfigs), prepare.flat());
    const test = chosen("test") ?? (await withFurtherSuites(detection, await usualTests(), jobs.flat(), declared));
    const each = (commands?: string[]): string[] | undefined =>
      commands?.flatMap((text) => written(expand(text)) ?? []);
    const checks = new Map([["lint", detectLint(packages)]]);
    for (const [name, command] of Object.entries({ ...config.checks, ...overrides.checks }))
      checks.set(requireFreeName(name), expand(command));
    // To turn the tests off is to say that they are not for here.
    const elsewhere = [...declared, ...(chosen("test")?.length === 0 ? ["test"] : [])];
    if (checks.get(MIGRATIONS_CHECK)?.length === 0) elsewhere.push(MIGRATIONS_CHECK);
    return {
      root,
      packageManager: await detectPackageManager(clone, commit, packages, overrides.packageManager),
      install: overrides.install ?? config.install ?? null,
      prepare: prepare.flatMap((steps) => written(steps) ?? []),
      typecheck: written([...typecheck, ...stricterChecks(packages, typecheck)]),
      test: written(test),
      checks: Object.fromEntries(
        [...checks].filter(([, steps]) => steps.length > 0).map(([name, steps]) => [name, joinSteps(steps, root)]),
      ),
      protect: config.protect ?? [],
      elsewhere: elsewhere.length > 0 ? elsewhere : undefined,
      format: written(chosen("format") ?? detectFormat(packages)) ?? undefined,
      preview: written((chosen("preview") ?? detectPreview(packages)).map(onGivenPort)) ?? undefined,
      setUp: each(overrides.setUp),
      tearDown: each(overrides.tearDown),
      copy: overrides.copy,
      network: overrides.network,
      variables: overrides.variables,
      acceptBase: overrides.acceptBase,
      ...(await detectToolchain(detection)),
      ...(await detectServices(detection)),
    };
  });
}

/** The project's profile, with the type check and the tests of one member of its workspace in place of its own. */
export async function profileOfMember(
  clone: Clone,
  commit: string,
  profile: Profile,
  folder: string,
): Promise<Profile> {
  const all = await readPackages(clone, commit);
  const packages = { ...all, top: all.byFolder.get(folder) ?? all.top, members: [] };
  const tsconfigs = new Tsconfigs(clone, commit);
  const typecheck = joinSteps(await detectTypecheck(packages, tsconfigs, []), profile.root) || null;
  const test = joinSteps(await detectTests(packages, tsconfigs), profile.root) || null;
  return { ...profile, typecheck, test, checks: {} };
}

/** A workspace's test script often starts with the very builds that have just run as `prepare`. */
function withoutPrepared(steps: ShellStep[], prepared: ShellStep[]): ShellStep[] {
  const isPrepared = ({ cwd, text }: ShellStep): boolean =>
    prepared.some((done) => done.cwd === cwd && done.text === text);
  // Any other step may undo a build, so only the first ones can go.
  const first = steps.findIndex((step) => !isPrepared(step));
  return steps.slice(Math.max(first, 0));
}

export function requireFreeName(name: string): string {
  if (!OWN_CHECKS.includes(name)) return name;
  throw new UserFacingError(
    "environment",
    `"${name}" is the name of one of the gate's own checks: give yours another, in Settings or holdpoint.json.`,
  );
}
