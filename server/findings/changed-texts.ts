import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { isScript } from "../compiler/syntax/nodes";
import type { Candidate } from "../core/model/verdict";
import type { ChangedFile, Clone } from "../repository/clone";

/** A changed text file of any kind. A side that lacks it is empty. */
export interface ChangedText {
  path: string;
  before: string;
  after: string;
}

const LARGEST_FILE = 20_000_000;
const BYTES_AT_ONCE = 32_000_000;
/** As far as git looks for the NUL that makes a file binary. */
const SNIFFED = 8000;

/** As for the compiler, a byte-order mark may say UTF-16. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replaceAll("\r\n", "\n");
}

export async function readChangedTexts(
  clone: Clone,
  { base, tree }: Candidate,
  files: readonly ChangedFile[],
): Promise<ChangedText[]> {
  const [oldPaths, paths] = [files.map(({ oldPath }) => oldPath), files.map(({ path }) => path)];
  const [before, after] = await Promise.all([readTexts(clone, base, oldPaths), readTexts(clone, tree, paths)]);
  return files
    .map(({ path, oldPath }) => ({ path, before: before.get(oldPath) ?? "", after: after.get(path) ?? "" }))
    .filter((text) => text.before !== text.after);
}

/** In batches, so that a change full of images is never held in memory whole. */
async function readTexts(clone: Clone, treeish: string, paths: readonly string[]): Promise<Map<string, string>> {
  const entries = await clone.listFiles(treeish);
  const present = paths.filter((path) => entries.has(path));
  const sizes = await clone.sizes(present.map((path) => entries.get(path)?.oid ?? ""));
  const batches: string[][] = [];
  let total = 0;
  for (const [index, path] of present.entries()) {
    const size = sizes[index] ?? 0;
    if (size > LARGEST_FILE) continue;
    total += size;
    (batches[Math.floor(total / BYTES_AT_ONCE)] ??= []).push(path);
  }
  const texts = new Map<string, string>();
  for (const batch of Object.values(batches))
    for (const [path, bytes] of await clone.readFiles(treeish, batch))
      if (isScript(path) || !decode(bytes.subarray(0, SNIFFED)).includes("\0")) texts.set(path, decode(bytes));
  return texts;
}
