import type { Profile, ProfileOverrides } from "../../run/profile";
import type { Clone } from "../clone";
import { detectPrepare } from "./detect-prepare";
import { detectLint, detectTests } from "./detect-tests";
import { detectTypecheck, stricterChecks } from "./detect-types";
import { detectPackageManager } from "./package-manager";
import { readPackages } from "./packages";
import { Recent } from "./recent";
import { readRepositoryConfig } from "./repository-config";
import { joinSteps, stepsOf, type Step } from "./scripts";
import { Tsconfigs } from "./tsconfig";

const recent = new Recent<Profile>();

/**
 * How to install and check a commit, given by its hash. Settings win over holdpoint.json, and that over detection.
 * Calls of package scripts are replaced by what this commit's scripts say, so no later change to them alters a check.
 */
export function resolveProfile(clone: Clone, commit: string, overrides: ProfileOverrides = {}): Promise<Profile> {
  return recent.get([clone.folder, commit, overrides], async () => {
    const [packages, config] = await Promise.all([readPackages(clone, commit), readRepositoryConfig(clone, commit)]);
    const tsconfigs = new Tsconfigs(clone, commit);
    const root = packages.top.folder;
    const expand = (command: string | undefined): Step[] | null => (command ? stepsOf(command, root, packages) : null);
    const written = (steps: Step[]): string | null => joinSteps(steps, root) || null;
    const pinned = (command: string): string => written(stepsOf(command, root, packages)) ?? command;

    const typecheck = expand(overrides.typecheck ?? config.typecheck) ?? (await detectTypecheck(packages, tsconfigs));
    const stricter = stricterChecks(packages).filter(
      ({ cwd }) => !typecheck.some((step) => step.cwd === cwd && step.text.includes("tsconfig.agent.json")),
    );
    const lint = written(detectLint(packages));
    const checks = Object.entries({ ...config.checks, ...overrides.checks });
    return {
      root,
      packageManager: await detectPackageManager(clone, commit, packages, overrides.packageManager),
      install: overrides.install ?? config.install ?? null,
      prepare: (overrides.prepare ?? config.prepare)?.map(pinned) ?? detectPrepare(packages),
      typecheck: written([...typecheck, ...stricter]),
      test: written(expand(overrides.test ?? config.test) ?? (await detectTests(packages, tsconfigs))),
      checks: { ...(lint ? { lint } : {}), ...Object.fromEntries(checks.map(([name, text]) => [name, pinned(text)])) },
      protect: config.protect ?? [],
    };
  });
}
