import { isAscii, isUtf8 } from "node:buffer";
import { parsePatch } from "diff";
import { refuse } from "../core/base/errors";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";

// Latin-1 gives each byte a character of its own, so that any encoding and line ending comes through as it was.
const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").split(/(?<=\n)/);

/** The candidate's tree with one hunk of one file as it is on the base, and words for what went. */
export async function withoutHunk(
  clone: Clone,
  { base, tree }: Candidate,
  path: string,
  index: number,
): Promise<{ tree: string; what: string }> {
  const [before, after] = await Promise.all([clone.readFile(base, path), clone.readFile(tree, path)]);
  const mode = (await clone.listFiles(tree)).get(path)?.mode;
  const hunk = parsePatch(await clone.patch(base, tree, [path]))[0]?.hunks[index];
  if (!before || !after || !hunk || (mode !== "100644" && mode !== "100755")) {
    refuse(`${path} has no such hunk to drop: drop the whole file instead.`);
  }
  const restored = linesOf(before).slice(hunk.oldStart - 1, hunk.oldStart - 1 + hunk.oldLines);
  const lines = linesOf(after);
  const text = [...lines.slice(0, hunk.newStart - 1), ...restored, ...lines.slice(hunk.newStart - 1 + hunk.newLines)];
  const bytes = Buffer.from(text.join(""), "latin1");
  const isReencoded = isUtf8(before) !== isUtf8(after) || before.includes(0) !== after.includes(0);
  const kept = lines.toSpliced(hunk.newStart - 1, hunk.newLines);
  const isNeutral = (part: string[]): boolean =>
    isAscii(Buffer.from(part.join(""), "latin1")) && !part.join("").includes("\0");
  if (isReencoded && !isNeutral(restored) && !isNeutral(kept) && !bytes.equals(before))
    refuse(
      `The change alters the encoding of ${path}, and without that hunk it would be in two: drop the whole file instead.`,
    );
  const line = hunk.newStart + hunk.lines.findIndex((row) => !row.startsWith(" "));
  return {
    tree: await clone.writeTree(tree, new Map([[path, { mode, bytes }]])),
    what: `the edit at line ${line} of ${path}`,
  };
}
