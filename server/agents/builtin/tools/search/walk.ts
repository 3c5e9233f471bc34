import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import type { WorkspaceFiles } from "../../../../workspace/files";

export interface Place {
  /** From the root, with no link in it. */
  real: string;
  /** The way by which the model can ask for it. */
  shown: string;
}

/**
 * Every file at or under a path, whether git knows it or not. Package managers build `node_modules` from links, so
 * those that stay within the root are followed. A file that has several ways to it is listed by the shortest.
 */
export async function filesUnder(files: WorkspaceFiles, asked: string, signal: AbortSignal): Promise<Place[]> {
  const start = { real: files.resolve(asked), shown: posix.normalize(asked).replace(/\/$/, "") };
  if (files.kindOf(asked) !== "folder") return files.kindOf(asked) ? [start] : [];

  const found: Place[] = [];
  const seen = new Set([start.real]);
  let level = [{ ...start, isLinked: false }];
  while (level.length > 0) {
    signal.throwIfAborted();
    const listings = await Promise.all(
      level.map(async (folder) => ({
        folder,
        entries: await readdir(join(files.root, folder.real), { withFileTypes: true }).catch(() => []),
      })),
    );
    level = [];
    for (const { folder, entries } of listings) {
      for (const entry of entries) {
        // A linked package's own packages would lead on to all the others.
        if (entry.name === ".git" || (folder.isLinked && entry.name === "node_modules")) continue;
        const path = folder.real ? `${folder.real}/${entry.name}` : entry.name;
        const isLink = entry.isSymbolicLink();
        const kind = isLink ? files.kindOf(path) : entry.isDirectory() ? "folder" : entry.isFile() && "file";
        if (!kind) continue;
        const place = { real: isLink ? files.resolve(path) : path, shown: `${folder.shown}/${entry.name}` };
        if (seen.has(place.real)) continue;
        seen.add(place.real);
        if (kind === "file") found.push(place);
        else level.push({ ...place, isLinked: folder.isLinked || isLink });
      }
    }
  }
  return found.sort((a, b) => (a.shown < b.shown ? -1 : 1));
}
