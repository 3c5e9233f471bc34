import { chmodSync, lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

/**
 * Readies a folder that is to be a command's `/tmp` for the mounts that lie within it. Bubblewrap makes their mount
 * points while it can still reach the whole machine, and would follow a link that an earlier command left on the way.
 */
export function clearMountPoints(tmp: string, mounted: readonly string[]): void {
  mkdirSync(tmp, { recursive: true, mode: 0o700 });
  chmodSync(tmp, 0o700);
  for (const path of mounted.filter((path) => path.startsWith("/tmp/"))) {
    const names = path.split("/").slice(2).filter(Boolean);
    for (const depth of names.keys()) {
      const point = join(tmp, ...names.slice(0, depth + 1));
      const found = lstatSync(point, { throwIfNoEntry: false });
      const isForFile = depth === names.length - 1 && statSync(path, { throwIfNoEntry: false })?.isFile();
      if (found?.isDirectory()) chmodSync(point, 0o700);
      if (found?.isDirectory() && !isForFile) continue;
      rmSync(point, { recursive: true, force: true });
      break;
    }
  }
}
