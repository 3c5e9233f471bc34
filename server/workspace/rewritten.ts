import type { Candidate } from "../core/model/verdict";
import { blobOid, type TreeEntry } from "../repository/known-objects";
import { SUBMODULE } from "../repository/submodules";
import { FileError } from "./files";
import type { Workspace } from "./workspace";

/** The files of a loaded tree that commands have since changed or deleted. `changed` are those that differ from its base. */
export async function rewrittenFiles(
  workspace: Workspace,
  candidate: Candidate,
  changed: readonly string[],
): Promise<string[]> {
  const entries = await workspace.clone.listFiles((await workspace.checkout.formOf(candidate)).tree);
  // Git compares with the base, so it says nothing new about a file that the change had touched already.
  const suspects = new Set([...(await workspace.checkout.changedPaths()), ...changed]);
  return [...suspects].filter((path) => differs(workspace, path, entries.get(path))).sort();
}

function differs({ files }: Workspace, path: string, entry: TreeEntry | undefined): boolean {
  if (!entry || entry.mode === SUBMODULE) return false;
  try {
    const content = files.content(path);
    if (content?.mode !== entry.mode) return true;
    return blobOid(content.bytes, entry.oid) !== entry.oid;
  } catch (error) {
    // A file too large to read can't be compared, and that is no evidence against it.
    if (error instanceof FileError) return error.code !== "too_large";
    throw error;
  }
}
