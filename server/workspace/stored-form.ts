import { isUtf8 } from "node:buffer";
import { differingPaths, type Clone, type FileContent, type TreeEntry } from "../project/clone";
import { Conversion, withAttributesOf, WrongEncoding } from "../project/conversion";
import { whyNotStorable } from "../project/filters";
import { blobOid } from "../project/known-objects";
import type { Candidate } from "../run/verdict";
import { FileError } from "./files";
import type { Workspace } from "./workspace";

export type Contents = ReadonlyMap<string, FileContent | null>;

export const LEAVE_FILTERED = "Leave that for a person to commit with their own git, and tell them so.";

/** What a decoder puts in the place of bytes that it can't read. */
const REPLACEMENT = "\uFFFD";

export function hasReplacement(bytes: Uint8Array): boolean {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(REPLACEMENT);
}

/**
 * What `git add` would store of these files, which are how the workspace differs from the base. `last` is the change as
 * it was last recorded. The workspace is left with the files as a checkout of the result would hold them.
 */
export async function storedForm(workspace: Workspace, last: Candidate, contents: Contents): Promise<Contents> {
  const { clone } = workspace;
  const { base } = last;
  const tree = await withAttributesOf(clone, base, contents);
  const [old, recorded] = [await clone.listFiles(base), await clone.listFiles(last.tree)];
  const conversion = await Conversion.of(clone, tree, [...contents.keys()]);
  const present = new Map<string, FileContent>();
  const written = new Map<string, TreeEntry | null>();
  for (const [path, content] of contents) {
    const file = content && conversion.withPointer(path, content);
    if (file) present.set(path, file);
    written.set(path, file && { mode: file.mode, oid: blobOid(file.bytes, base) });
  }
  // What is recorded already is not the fault of whoever wrote last. It stops the run before the gate.
  const isNew = (path: string): boolean => written.get(path)?.oid !== recorded.get(path)?.oid;
  const hasNews = [...written.keys()].some(isNew) || differingPaths(old, recorded).some((path) => !written.has(path));
  const trusted = (): Promise<string[]> => Promise.resolve([last.tree]);
  const why = hasNews && (await whyNotStorable(clone, { base, tree, written, trusted }));
  if (why) throw new FileError("filtered_path", `${why} ${LEAVE_FILTERED}`);

  const stored = await conversion.stored(base, present).catch((error: unknown) => {
    throw error instanceof WrongEncoding ? new FileError("wrong_encoding", error.message) : error;
  });
  await refuseLostBytes(clone, base, new Map([...stored].filter(([path]) => isNew(path))));

  const altered = new Map([...stored].filter(([path]) => conversion.altersCheckout(path)));
  const forms =
    altered.size > 0 ? await conversion.checkedOut(await clone.writeTree(tree, altered), [...altered.keys()]) : altered;
  for (const [path, content] of stored) {
    const { bytes } = forms.get(path) ?? content;
    if (Buffer.compare(bytes, contents.get(path)?.bytes ?? bytes) !== 0) workspace.files.write(path, bytes);
  }
  return new Map([...contents, ...stored]);
}

/** A program that reads any file as UTF-8 and writes it back destroys each byte that it could not read. */
async function refuseLostBytes(clone: Clone, base: string, files: ReadonlyMap<string, FileContent>): Promise<void> {
  const suspects = [...files].flatMap(([path, { bytes }]) => (isUtf8(bytes) && hasReplacement(bytes) ? [path] : []));
  if (suspects.length === 0) return;
  const damaged = [...(await clone.readFiles(base, suspects))].find(([, bytes]) => !isUtf8(bytes));
  if (!damaged) return;
  throw new FileError(
    "wrong_encoding",
    `${damaged[0]} is not UTF-8, and was rewritten as if it were, which lost some of its characters. Keep its bytes.`,
  );
}
