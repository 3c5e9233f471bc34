import { isDeepStrictEqual } from "node:util";
import type { Clone, FileContent } from "../clone";
import { attributeValue, type Attributes } from "./attributes";
import { Conversion } from "./conversion";

/**
 * The base's files that the attributes of `tree` would show as changed in every checkout, such as one stored with CRLF
 * that is now `text`. They come as a checkout would hold them, to be stored anew, as `git add --renormalize` would.
 */
export async function unsettledFiles(clone: Clone, base: string, tree: string): Promise<Map<string, FileContent>> {
  const entries = await clone.listFiles(base);
  const paths = [...entries].flatMap(([path, { mode }]) => (/^100/.test(mode) && !path.includes("\uFFFD") ? path : []));
  const [before, after] = await Promise.all([Conversion.of(clone, base, paths), Conversion.of(clone, tree, paths)]);
  const affected = paths.filter((path) => {
    const attributes = after.attributes.get(path) ?? {};
    return !after.filterOf(path) && isStrict(attributes) && !isDeepStrictEqual(attributes, before.attributes.get(path));
  });

  const blobs = await clone.readFiles(base, affected);
  const held = await after.checkedOut(base, affected);
  for (const [path, bytes] of blobs) {
    if (!held.has(path)) held.set(path, { mode: entries.get(path)?.mode === "100755" ? "100755" : "100644", bytes });
  }
  const stored = await after.stored(base, held);
  return new Map([...held].filter(([path, { bytes }]) => !blobs.get(path)?.equals(stored.get(path)?.bytes ?? bytes)));
}

/** With `text=auto`, git leaves a file's line endings as they are stored. */
function isStrict({ ident, text, crlf, eol, "working-tree-encoding": encoding }: Attributes): boolean {
  const isText = !["auto", "unset"].includes(text ?? crlf ?? (eol ? "set" : "unset"));
  return isText || ident === "set" || attributeValue(encoding) !== undefined;
}
