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
/** How many bytes git looks at for the NUL that makes a file binary. */
const SNIFFED = 8000;

/** Decodes a file as the compiler does: as UTF-8, unless a byte-order mark says UTF-16. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replaceAll("\r\n", "\n");
}

export async function readChangedTexts(
  clone: Clone,
  { base, tree }: Candidate,
  files: readonly ChangedFile[],
): Promise<ChangedText[]> {
  const [oldFiles, newFiles] = await Promise.all([clone.listFiles(base), clone.listFiles(tree)]);
  const sides = files.map(({ path, oldPath }) => ({
    before: { path: oldPath, oid: oldFiles.get(oldPath)?.oid },
    after: { path, oid: newFiles.get(path)?.oid },
  }));
  const texts = await readTexts(
    clone,
    sides.flatMap(({ before, after }) => [before, after]),
  );
  return sides
    .map(({ before, after }) => ({ path: after.path, before: texts.get(before) ?? "", after: texts.get(after) ?? "" }))
    .filter((text) => text.before !== text.after);
}

/** A file on one side of a change. It has no id if that side lacks it. */
interface Version {
  path: string;
  oid: string | undefined;
}

/** Reads in batches, so that a change full of images is never held in memory whole. */
async function readTexts(clone: Clone, versions: readonly Version[]): Promise<Map<Version, string>> {
  const idsOf = (some: readonly Version[]): string[] => some.flatMap(({ oid }) => oid ?? []);
  const present = versions.filter(({ oid }) => oid);
  const sizes = await clone.sizes(idsOf(present));
  const batches: Version[][] = [];
  let total = 0;
  for (const [index, version] of present.entries()) {
    const size = sizes[index] ?? 0;
    if (size > LARGEST_FILE) continue;
    total += size;
    (batches[Math.floor(total / BYTES_AT_ONCE)] ??= []).push(version);
  }
  const texts = new Map<Version, string>();
  for (const batch of Object.values(batches)) {
    const blobs = await clone.readBlobs(idsOf(batch));
    for (const version of batch) {
      const bytes = blobs.get(version.oid ?? "");
      const isText = bytes && (isScript(version.path) || !decode(bytes.subarray(0, SNIFFED)).includes("\0"));
      if (isText) texts.set(version, decode(bytes));
    }
  }
  return texts;
}
