import { z } from "zod";
import { listSome } from "../base/text";
import { FileChange } from "./change";

export const ConflictKind = z.enum([
  "lines",
  "both_added",
  "binary",
  "link",
  "mode",
  "submodule",
  "change_deleted",
  "target_deleted",
  "both_renamed",
  "change_renamed",
  "target_renamed",
  "folder_moved",
  "file_folder",
  "file_type",
  "other",
]);
export type ConflictKind = z.infer<typeof ConflictKind>;

/** One thing that a change and its moved target disagree on. */
export const Conflict = z.object({
  kind: ConflictKind,
  /** For a rename: the old path, then the target's new one, then the change's. */
  paths: z.array(z.string()),
  /** Where the change's file or folder was put, since the target's has its place. Nothing may land from there. */
  aside: z.string().optional(),
  /** The other side, if that is not the target but commits that someone has added to the pull request's branch. */
  with: z.string().optional(),
});
export type Conflict = z.infer<typeof Conflict>;

/** With `own`: the run's files at these paths, should the change's side be kept. `theirs` are those of the other side. */
export const StoredConflict = Conflict.extend({
  own: z.array(FileChange).optional(),
  theirs: z.array(FileChange).optional(),
});
export type StoredConflict = z.infer<typeof StoredConflict>;

export const Side = z.enum(["target", "change"]);
export type Side = z.infer<typeof Side>;

export interface RunConflict extends StoredConflict {
  /** What has been done about it. While this is null, the files are only what git happened to leave. */
  answer: Side | "edit" | null;
}

export function isAtOrBelow(path: string, place: string): boolean {
  return path === place || path.startsWith(`${place}/`);
}

export function concerns({ paths, aside }: Conflict, path: string): boolean {
  return [...paths, ...(aside ? [aside] : [])].some((place) => isAtOrBelow(path, place));
}

export function hasMarkers({ kind }: Conflict): boolean {
  return kind === "lines" || kind === "both_added";
}

export function describeConflict({ kind, paths, with: other }: Conflict, ownTarget: string): string {
  const target = other ?? ownTarget;
  const [path, second, third] = paths;
  const sentences: Record<ConflictKind, string> = {
    lines: `The change and ${target} both edit the same lines of ${path}.`,
    both_added: `The change and ${target} both add ${path}, with different contents.`,
    binary: `The change and ${target} have different versions of the binary file ${path}.`,
    link: `The change and ${target} point the link ${path} to different places.`,
    mode: `The change and ${target} differ on whether ${path} is executable.`,
    submodule: `The change and ${target} move the submodule ${path} to different commits.`,
    change_deleted: `The change deletes ${path}, which ${target} has changed since.`,
    target_deleted: `The change edits ${path}, which ${target} has deleted since.`,
    both_renamed: `The change renames ${path} to ${third}, and ${target} has renamed it to ${second}.`,
    change_renamed: `The change renames ${path} to ${second}, and ${target} has deleted it.`,
    target_renamed: `The change deletes ${path}, which ${target} has renamed to ${second}.`,
    folder_moved: `The change or ${target} moves a folder into which the other puts a file: ${listSome(paths)}.`,
    file_folder: `The change and ${target} differ on whether ${path} is a folder.`,
    file_type: `The change and ${target} differ on whether ${path} is a file, a link or a submodule.`,
    other: `The change and ${target} conflict in ${listSome(paths)}.`,
  };
  return sentences[kind];
}

const MOST_DESCRIBED = 5;

export function describeConflicts(conflicts: readonly Conflict[], target: string): string {
  const more = conflicts.length - MOST_DESCRIBED;
  const sentences = conflicts.slice(0, MOST_DESCRIBED).map((conflict) => describeConflict(conflict, target));
  return [...sentences, ...(more > 0 ? [`There are ${more} more.`] : [])].join(" ");
}

/** What the change, as `files` now are, no longer does because of this conflict. Null if it gave nothing up. */
export function givenUp(conflict: StoredConflict, files: readonly FileChange[], target: string): string | null {
  const kept = files.filter(({ path }) => concerns(conflict, path));
  const { own, paths } = conflict;
  if (kept.length === 0) return own?.length === 0 ? null : `leaves ${listSome(paths)} as on ${target}`;
  const isDeleted = (path: string): boolean => kept.some((file) => file.path === path && !file.content);
  const spared = (own ?? []).flatMap(({ path, content }) => (content || isDeleted(path) ? [] : path));
  return spared.length > 0 ? `no longer deletes ${listSome(spared)}` : null;
}
