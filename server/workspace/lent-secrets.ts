import { createHash } from "node:crypto";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { variable } from "../config/environment";
import { ownSecrets } from "../config/secrets";
import { messageOf, UserFacingError } from "../core/base/errors";
import type { Profile } from "../core/model/profile";
import { parseVariables } from "../repository/profile/env-files";
import { requireFolderToLend } from "../repository/repository";
import { FileError, type WorkspaceFiles } from "./files";
import { hiderOf } from "./hide-lent";
import type { Machine } from "./machine";
import type { Workspace } from "./workspace";

/**
 * What Settings lend to a project's checks: ignored files of the user's checkout, and variables. The files are in a
 * workspace only while a check's command runs.
 */
export class LentSecrets {
  readonly variables: Record<string, string>;
  /** Hides the secrets in whatever a command printed or reported while it could read them. */
  readonly hide: (printed: string) => string;
  private readonly contents: Map<string, Buffer>;

  constructor({ clone, machine }: Workspace, { copy = [], variables }: Profile) {
    this.variables = passedVariables(machine, variables);
    this.contents = new Map(copy.map((path) => [path, readFromCheckout(clone.repository, path)]));
    const texts = [...this.contents.values()].map((bytes) => new TextDecoder().decode(bytes));
    this.hide = hiderOf(texts, Object.values(this.variables));
  }

  /** The variables that are passed on, and those that the files set. */
  get names(): string[] {
    const inFiles = [...this.contents.values()].map((bytes) => parseVariables(bytes));
    return [this.variables, ...inFiles].flatMap((variables) => Object.keys(variables));
  }

  /** Changes when any of them does. */
  get version(): string {
    const hash = createHash("sha256");
    for (const [path, bytes] of this.contents) hash.update(`${path}\0${bytes.length}\0`).update(bytes);
    for (const entry of Object.entries(this.variables)) hash.update(entry.join("\0"));
    return hash.digest("hex");
  }

  /** A path that the tree itself holds is left as it is: the checks judge the tree. */
  async during<T>(files: WorkspaceFiles, isTracked: (path: string) => boolean, work: () => Promise<T>): Promise<T> {
    const wanted = [...this.contents].filter(([path]) => !isTracked(path));
    try {
      for (const [path, bytes] of wanted) {
        if (!clear(files, path)) continue;
        files.write(path, bytes);
        chmodSync(join(files.root, path), 0o600);
      }
      return await work();
    } finally {
      for (const [path] of wanted) clear(files, path);
    }
  }
}

function readFromCheckout(repository: string, path: string): Buffer {
  requireFolderToLend(repository);
  try {
    return readFileSync(join(repository, path));
  } catch (error) {
    throw new UserFacingError(
      "environment",
      `${path} is to be copied in, but is no readable file in ${repository}: create it, or take it out of the project's Settings.\n${messageOf(error)}`,
    );
  }
}

/** Removes what is at `path`. False if a link lies on the way, through which a copy would land somewhere else. */
function clear(files: WorkspaceFiles, path: string): boolean {
  try {
    if ((files.resolve(dirname(path)) || ".") !== dirname(path)) return false;
  } catch (error) {
    if (error instanceof FileError) return false;
    throw error;
  }
  rmSync(join(files.root, path), { recursive: true, force: true });
  return true;
}

/** The variables of Holdpoint's own environment that a project's Settings name for its tests. */
function passedVariables(
  { home, env }: Pick<Machine, "home" | "env">,
  names: readonly string[] = [],
): Record<string, string> {
  const refuse = (name: string, why: string): never => {
    throw new UserFacingError(
      "environment",
      `${name} is to be passed to the tests, but ${why} the project's Settings.`,
    );
  };
  return Object.fromEntries(
    names.map((name) => {
      const value =
        variable(env, name) ?? refuse(name, "Holdpoint was started without it: set it and restart, or take it out of");
      if (ownSecrets(home, env).some((secret) => value.includes(secret)))
        refuse(name, "it holds a secret of Holdpoint's own: give the tests another, or take it out of");
      return [name, value];
    }),
  );
}
