import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const SQLITE_FILE = "test.db";

/** Where a command's databases live. Its /tmp may be one that lasts, and a name that stays the same keeps outputs comparable. */
export function makeScratch(isAlone: boolean): string {
  if (!isAlone) return mkdtempSync(join(tmpdir(), "holdpoint-"));
  const folder = "/dev/shm/holdpoint";
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}
