import { refuse } from "../core/base/errors";
import { versionOf } from "../core/model/change";
import { isLockfile } from "../core/model/dependency-files";
import { lockfileChanges, type LockfileChange } from "../repository/lockfile-changes";
import type { App } from "../runner/app";
import { treeOfChange } from "../runner/changes";
import type { CommandContext } from "./context";
import { openChange } from "./open-change";
import { seenTree } from "./unseen";

const MOST_CHARACTERS = 3_000_000;

export type FileDiff =
  | { kind: "text"; patch: string }
  | { kind: "lockfile"; packages: LockfileChange[] }
  | { kind: "binary" }
  | { kind: "too_large" };

/** One file of a run's present change, made from the log, so that it needs no workspace. */
export async function fileDiff(
  app: CommandContext,
  runId: string,
  {
    path,
    version,
    sinceReview,
    raw,
    context,
  }: { path: string; version: string; sinceReview: boolean; raw: boolean; context?: number },
): Promise<FileDiff> {
  const { run, base, clone } = await openChange(app, runId);
  const file = run.change.files.find((change) => change.path === path);
  if (!file || versionOf(file) !== version) refuse(`${path} has changed again since the page listed it.`);
  const from = sinceReview
    ? await seenTree(app, { run, base, clone })
    : await treeOfChange(app.store.log, clone, base, []);
  const to = await treeOfChange(app.store.log, clone, base, [file]);

  const packages = isLockfile(path) && !raw ? await lockfileChanges(clone, from, to, path) : null;
  if (packages) return { kind: "lockfile", packages };
  const patch = await clone.patch(from, to, [path], context);
  // A NUL in a comment must not be able to hide source code from its reviewer.
  if (patch.includes("\0") && !/\.[cm]?[jt]sx?$/.test(path)) return { kind: "binary" };
  return patch.length > MOST_CHARACTERS ? { kind: "too_large" } : { kind: "text", patch };
}

export async function wholePatch(app: App, runId: string): Promise<Buffer> {
  const { run, base, clone } = await openChange(app, runId);
  return clone.applicablePatch(base, await treeOfChange(app.store.log, clone, base, run.change.files));
}
