import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../workspace/remove-folder";

export function pathsIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

export const trashFolder = (home: string): string => join(home, "trash");

/**
 * Deletes files and folders. All are moved out of the way before this first waits, since half of a folder would pass for
 * a whole one. What a crash left in the trash goes too.
 */
export async function discard(home: string, paths: readonly string[]): Promise<void> {
  const trash = trashFolder(home);
  mkdirSync(trash, { recursive: true, mode: 0o700 });
  const unmoved = paths.filter((path) => {
    try {
      renameSync(path, join(trash, randomUUID()));
      return false;
    } catch {
      // It is gone already, or lies on another disk.
      return true;
    }
  });
  for (const path of [...unmoved, ...pathsIn(trash)]) await removeFolder(path);
}
