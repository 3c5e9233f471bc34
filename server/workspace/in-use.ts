import { closeSync, constants, fstatSync, lstatSync, openSync, readlinkSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MOST } from "../core/base/size-limits";
import type { FileContent } from "../repository/clone";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;

/**
 * Like `WorkspaceFiles.content`, while an agent is at work there and could put a link in a folder's place at any moment.
 * So the folder is opened first, and Linux is asked what was opened. It throws if the file changes its kind meanwhile.
 */
export function contentInUse(root: string, path: string): FileContent | null {
  const wanted = join(root, dirname(path));
  let folder: number;
  try {
    folder = openSync(wanted, O_RDONLY | O_DIRECTORY);
  } catch {
    return null;
  }
  try {
    const opened = `/proc/self/fd/${folder}`;
    if (readlinkSync(opened) !== wanted) return null;
    const entry = join(opened, basename(path));
    const stats = lstatSync(entry, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return { mode: "120000", bytes: readlinkSync(entry, "buffer") };
    return stats?.isFile() ? readPlainFile(entry) : null;
  } finally {
    closeSync(folder);
  }
}

function readPlainFile(path: string): FileContent {
  // Without O_NONBLOCK, a FIFO that has just taken the file's place would stop the whole server.
  const file = openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    if (!stats.isFile() || stats.size > MOST.fileBytes) throw new Error("The file changed while it was read.");
    const bytes = Buffer.alloc(stats.size);
    return { mode: stats.mode & 0o100 ? "100755" : "100644", bytes: bytes.subarray(0, readSync(file, bytes)) };
  } finally {
    closeSync(file);
  }
}
