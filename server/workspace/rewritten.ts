import { createHash } from "node:crypto";
import type { TreeEntry } from "../project/clone";
import type { Candidate } from "../run/verdict";
import { FileError } from "./files";
import type { Workspace } from "./workspace";

const SUBMODULE = "160000";

/** The files of a loaded tree that commands have since changed or deleted. `changed` are those that differ from its base. */
export async function rewrittenFiles(
  workspace: Workspace,
  { tree }: Candidate,
  changed: readonly string[],
): Promise<string[]> {
  const entries = await workspace.clone.listFiles(tree);
  // Git compares with the base, so it says nothing new about a file that the change had touched already.
  const suspects = new Set([...(await workspace.checkout.changedPaths()), ...changed]);
  return [...suspects].filter((path) => differs(workspace, path, entries.get(path))).sort();
}

function differs({ files }: Workspace, path: string, entry: TreeEntry | undefined): boolean {
  if (!entry || entry.mode === SUBMODULE) return false;
  try {
    const content = files.content(path);
    if (content?.mode !== entry.mode) return true;
    const hash = createHash(entry.oid.length === 40 ? "sha1" : "sha256");
    return hash.update(`blob ${content.bytes.length}\0`).update(content.bytes).digest("hex") !== entry.oid;
  } catch (error) {
    // A file too large to read can't be compared, and that is no evidence against it.
    if (error instanceof FileError) return error.code !== "too_large";
    throw error;
  }
}
