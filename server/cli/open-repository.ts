import type { Environment } from "../config/environment";
import { ensureDataFolder } from "../config/ownership";
import { UserFacingError } from "../core/base/errors";
import { listSome } from "../core/base/text";
import type { Candidate } from "../core/model/verdict";
import { Clone } from "../repository/clone";
import { packageChanges } from "../repository/package-changes";
import { locateRepository } from "../repository/repository";
import { Sandbox } from "../sandbox/sandbox";
import { WorkspacePool } from "../workspace/pool";

// For the commands that run a repository's code with no database, and so with no checkpoint at which to ask a person.

export async function openClone(repo: string, env: Environment): Promise<Clone> {
  const repository = await locateRepository(repo);
  return Clone.open(ensureDataFolder(env), repository);
}

/** `noSandbox` is consent to go on, should this machine have none. One that works is used all the same. */
export async function openPool(env: Environment, noSandbox: boolean): Promise<WorkspacePool> {
  const home = ensureDataFolder(env);
  const sandbox = await Sandbox.detect(home, env);
  if (sandbox.problem && !noSandbox)
    throw new UserFacingError(
      "environment",
      `${sandbox.problem} Or pass --no-sandbox, to run this repository's code with your own rights.`,
    );
  return new WorkspacePool({ home, env, sandbox });
}

/** The commit or tree whose packages to install. */
export async function dependenciesFor(clone: Clone, { base, tree }: Candidate, consent: boolean): Promise<string> {
  const { packages, files } = await packageChanges(clone, base, tree);
  if (packages.length === 0 && files.length === 0) return base;
  if (consent) return tree;
  const changed = listSome([...new Set(packages.map(({ name }) => name)), ...files]);
  throw new UserFacingError(
    "environment",
    `The change alters the dependencies (${changed}): pass --install to install them, with their scripts off.`,
  );
}
