import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { MOST } from "../../core/base/size-limits";
import type { Clone } from "../clone";
import { askGit, git } from "../git";
import { configuredIn } from "./attributes";

// Git LFS stores a pointer that names a file's contents by their hash. Going between the two takes no filter program.

export const POINTER_START = "version https://git-lfs.";
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)\n$/;
const LONGEST_POINTER = 1024;

/** The contents pass through memory, and are copied into the clone. Beyond this, the largest files stay pointers. */
const MOST_BYTES = 100 * 1024 ** 2;

export function isPointer(bytes: Uint8Array): boolean {
  return Buffer.from(bytes.subarray(0, POINTER_START.length)).toString("latin1") === POINTER_START;
}

/** What Git LFS would store for these bytes. */
export function pointerTo(bytes: Uint8Array): Uint8Array {
  if (bytes.length === 0 || isPointer(bytes)) return bytes;
  const hash = createHash("sha256").update(bytes).digest("hex");
  return Buffer.from(`${POINTER_START}github.com/spec/v1\noid sha256:${hash}\nsize ${bytes.length}\n`);
}

/** Where the contents of uncommitted files go, since a check writes nothing in the user's repository. */
export function ownLfsStorage(clone: Clone): string {
  return join(clone.folder, "lfs");
}

/** For those of a tree's pointers at `paths` whose contents are on this machine, the file that holds them. */
export async function findLfsContents(
  clone: Clone,
  tree: string,
  paths: readonly string[],
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const repository = configuredIn(clone);
  const entries = await clone.listFiles(tree);
  const files = paths.filter((path) => entries.get(path)?.mode.startsWith("100"));
  const [gitDir, chosen, sizes] = await Promise.all([
    git(repository, ["rev-parse", "--path-format=absolute", "--git-common-dir"]),
    askGit(repository, ["config", "lfs.storage"]),
    clone.sizes(files.map((path) => entries.get(path)?.oid ?? "")),
  ]);
  const stores = [resolve(gitDir, chosen ?? "lfs"), ownLfsStorage(clone)];
  const short = files.filter((_, index) => (sizes[index] ?? 0) <= LONGEST_POINTER);

  const found = [...(await clone.readFiles(tree, short))].flatMap(([path, bytes]) => {
    const [, hash, digits] = POINTER.exec(bytes.toString("latin1")) ?? [];
    const size = Number(digits);
    if (!hash || size > MOST.fileBytes) return [];
    const file = stores
      .map((store) => join(store, "objects", hash.slice(0, 2), hash.slice(2, 4), hash))
      .find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.size === size);
    return file ? [{ path, file, size }] : [];
  });
  const contents = new Map<string, string>();
  let total = 0;
  for (const { path, file, size } of found.sort((a, b) => a.size - b.size)) {
    total += size;
    if (total <= MOST_BYTES) contents.set(path, file);
  }
  return contents;
}
