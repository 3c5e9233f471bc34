import { isDeepStrictEqual } from "node:util";
import type { Candidate } from "../core/model/verdict";
import { differingPaths, type FileContent } from "../repository/clone";
import { attributeFiles } from "../repository/forms/attributes";
import { Conversion, withAttributesOf, WrongEncoding } from "../repository/forms/conversion";
import { whyNotStorable } from "../repository/forms/filters";
import { unsettledFiles } from "../repository/forms/renormalize";
import { blobOid, type TreeEntry } from "../repository/known-objects";
import { submodulesIn } from "../repository/submodules";
import { FileError } from "./files";
import { refuseMixedEncodings } from "./mixed-encodings";
import type { Workspace } from "./workspace";

export type Contents = ReadonlyMap<string, FileContent | null>;

export const LEAVE_FILTERED = "Leave that for a person to commit with their own git, and tell them so.";

/**
 * What `git add` would store of these files, which are how the workspace differs from the base. `last` is the change as
 * it was last recorded. Unless it is in use, the workspace is left with the files as a checkout of the result would
 * hold them.
 */
export async function storedForm(
  workspace: Workspace,
  last: Candidate,
  changed: Contents,
  isInUse = false,
): Promise<Contents> {
  const { clone } = workspace;
  const { base } = last;
  const old = await clone.listFiles(base);
  const submodule = submodulesIn(old).find((folder) =>
    [...changed.keys()].some((path) => path.startsWith(`${folder}/`)),
  );
  if (submodule)
    throw new FileError(
      "filtered_path",
      `${submodule} is a submodule, whose files belong to another repository. ${LEAVE_FILTERED}`,
    );
  const tree = await withAttributesOf(clone, base, changed);
  const recorded = await clone.listFiles(last.tree);
  const hasNewRules = !isDeepStrictEqual(attributeFiles(await clone.listFiles(tree)), attributeFiles(recorded));
  const unsettled = hasNewRules ? await unsettledFiles(clone, base, tree).catch(tellAgent) : [];
  const contents: Contents = new Map([...unsettled, ...changed]);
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

  const stored = await conversion.stored(base, present).catch(tellAgent);
  const rewritten = [...present].filter(
    ([path, { bytes }]) => blobOid(stored.get(path)?.bytes ?? bytes, base) !== recorded.get(path)?.oid,
  );
  await refuseMixedEncodings(clone, conversion, base, new Map(rewritten));
  if (isInUse) return new Map([...contents, ...stored]);

  const altered = new Map([...stored].filter(([path]) => conversion.altersCheckout(path)));
  const forms =
    altered.size > 0 ? await conversion.checkedOut(await clone.writeTree(tree, altered), [...altered.keys()]) : altered;
  for (const [path, content] of stored) {
    const { bytes } = forms.get(path) ?? content;
    if (Buffer.compare(bytes, contents.get(path)?.bytes ?? bytes) !== 0) workspace.files.write(path, bytes);
  }
  return new Map([...contents, ...stored]);
}

/** A file that git can't convert is a fault of the call that wrote it, and no reason to stop the run. */
export function tellAgent(error: unknown): never {
  throw error instanceof WrongEncoding ? new FileError("wrong_encoding", error.message) : error;
}
