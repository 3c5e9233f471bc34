import { Clone } from "../project/clone";
import { UserFacingError } from "../run/errors";
import { getProject } from "../store/projects";
import { treeOfChange } from "./changes";
import type { Harness } from "./session";

const MOST_CHARACTERS = 1_000_000;

export type FileDiff = { kind: "text"; patch: string } | { kind: "binary" } | { kind: "too_large" };

/** One file of a run's present change, made from the log, so that it needs no workspace. */
export async function fileDiff({ database, log, pool }: Harness, runId: string, path: string): Promise<FileDiff> {
  const { base, files, projectId } = await log.state(runId);
  const file = files.find((change) => change.path === path);
  if (!base || !file)
    throw new UserFacingError("not_found", `${path} is no longer part of this change: reload the page.`);
  const clone = await Clone.open(pool.machine.home, (await getProject(database, projectId)).location);
  const patch = await clone.patch(base, await treeOfChange(database, clone, base, [file]), [path]);
  // A NUL in a comment must not be able to hide source code from its reviewer.
  if (patch.includes("\0") && !/\.[cm]?[jt]sx?$/.test(path)) return { kind: "binary" };
  return patch.length > MOST_CHARACTERS ? { kind: "too_large" } : { kind: "text", patch };
}
