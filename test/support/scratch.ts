import { accessSync, constants, mkdtempSync, realpathSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { freemem, tmpdir } from "node:os";
import { join } from "node:path";

const IN_MEMORY = "/dev/shm";
const ROOM_NEEDED = 8 * 1024 ** 3;

/** A container's is often tiny, or forbids programs. */
function canWorkInMemory(): boolean {
  const probe = join(IN_MEMORY, `holdpoint-probe-${process.pid}`);
  try {
    const { bavail, bsize } = statfsSync(IN_MEMORY);
    if (Math.min(bavail * bsize, freemem()) < ROOM_NEEDED) return false;
    writeFileSync(probe, "", { mode: 0o755 });
    accessSync(probe, constants.X_OK);
    return true;
  } catch {
    return false;
  } finally {
    rmSync(probe, { force: true });
  }
}

/** A new folder. Git and SQLite take much less time in memory than on a disk, so it is there unless TMPDIR is set. */
export function scratchFolder(prefix: string): string {
  const parent = !process.env.TMPDIR && canWorkInMemory() ? IN_MEMORY : tmpdir();
  return realpathSync(mkdtempSync(join(parent, prefix)));
}
