import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf, UserFacingError } from "../core/base/errors";
import { readJsonFile, writeJsonFile } from "../system/json-file";
import { tryLock } from "../system/process-lock";
import { dataFolder, type Environment } from "./environment";

const Owner = z.object({ pid: z.number(), url: z.string(), dashboard: z.boolean() });
export type Owner = z.infer<typeof Owner>;

export interface Ownership {
  /** Tells other processes where to find this one. */
  announce(owner: Omit<Owner, "pid">): void;
  release(): void;
}

/** A file that a back-up has until it is whole. */
export const UNFINISHED_BACKUP = "unfinished-backup";

export function ensureDataFolder(env: Environment): string {
  const home = dataFolder(env);
  if (existsSync(join(home, UNFINISHED_BACKUP)))
    throw new UserFacingError("environment", `${home} is a back-up that did not finish: back up into it again.`);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return realpathSync(home);
  } catch (error) {
    throw new UserFacingError(
      "environment",
      `The data folder can't be made (${messageOf(error)}): set HOLDPOINT_HOME to another.`,
    );
  }
}

/** One process at a time owns a data folder's database. Null means that another does. */
export async function tryToOwn(home: string): Promise<Ownership | null> {
  const lock = await tryLock(join(home, "owner.lock"));
  if (!lock) return null;
  const file = join(home, "owner.json");
  rmSync(file, { force: true });
  return {
    announce: (owner) => writeJsonFile(file, { pid: process.pid, ...owner }),
    release() {
      rmSync(file, { force: true });
      lock.release();
    },
  };
}

/** Null while the owner is still starting. */
export function readOwner(home: string): Owner | null {
  return readJsonFile(join(home, "owner.json"), Owner);
}
