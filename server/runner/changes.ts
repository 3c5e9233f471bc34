import { UserFacingError } from "../core/base/errors";
import { whyTooLarge } from "../core/base/size-limits";
import { FileChange } from "../core/model/change";
import type { RunState } from "../core/run/state";
import type { Clone, FileContent } from "../repository/clone";
import { blobId } from "../store/blobs";
import type { Snapshot } from "../workspace/workspace";
import type { Journal } from "./journal";

// A change has two forms: a git tree, which checks and merges use, and a list of files whose bytes are in the log.

export interface StoredChange {
  files: FileChange[];
  blobs: Uint8Array[];
}

const Mode = FileChange.shape.content.unwrap().shape.mode;

export async function changeOfTree(clone: Clone, base: string, tree: string): Promise<StoredChange> {
  const changed = await clone.changedFiles(base, tree);
  const unnamable = changed.some(({ path }) => path.includes("\uFFFD")) && (await clone.whyNotNamable(base, tree));
  if (unnamable) throw new UserFacingError("environment", `${unnamable} Rename the file, or merge that part by hand.`);
  const present = changed.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  const entries = await clone.listFiles(tree);
  const sizes = await clone.sizes(present.map((path) => entries.get(path)?.oid ?? ""));
  const bytesOf = new Map(present.map((path, index) => [path, sizes[index]]));
  const excess = whyTooLarge(changed.map(({ path }) => ({ path, bytes: bytesOf.get(path) ?? 0 })));
  if (excess) throw new UserFacingError("environment", `${excess} Merge that part by hand.`);
  const contents = await clone.readFiles(tree, present);
  const files = changed.map(({ path, status, added, removed }): FileChange => {
    if (status === "deleted") return { path, added, removed, content: null };
    const bytes = contents.get(path);
    if (!bytes)
      throw new UserFacingError(
        "environment",
        `The change moves the submodule ${path}, which Holdpoint can't check: merge that part by hand.`,
      );
    return { path, added, removed, content: { mode: Mode.parse(entries.get(path)?.mode), blob: blobId(bytes) } };
  });
  return { files, blobs: [...contents.values()] };
}

/** The base plus the log gives the same tree hash on any machine. */
export async function treeOfChange(
  source: Pick<Journal, "readBlobs">,
  clone: Clone,
  base: string,
  files: readonly FileChange[],
  signal?: AbortSignal,
): Promise<string> {
  const blobs = await source.readBlobs(files.flatMap(({ content }) => (content ? [content.blob] : [])));
  const contents = files.map(({ path, content }): [string, FileContent | null] => {
    if (!content) return [path, null];
    const bytes = blobs.get(content.blob);
    if (!bytes) throw new Error(`The database lacks the contents of ${path}.`);
    return [path, { mode: content.mode, bytes }];
  });
  await clone.fetch(base, signal);
  return clone.writeTree(base, new Map(contents));
}

export async function snapshotOf(
  { id, setup, packages: { installedFiles, allowedScripts }, change }: RunState,
  treeOf: (base: string, files: readonly FileChange[]) => Promise<string>,
): Promise<Snapshot> {
  if (!setup) throw new Error(`Run ${id} has no workspace yet.`);
  const { base, profile } = setup;
  const dependencies = installedFiles.length > 0 ? await treeOf(base, installedFiles) : base;
  const scripts = installedFiles.length > 0 ? allowedScripts : [];
  return { base, tree: await treeOf(base, change.files), dependencies, scripts, profile };
}
