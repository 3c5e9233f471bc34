import { z } from "zod";
import { FileStat } from "./verdict";

/** The SHA-256 of some stored bytes. */
export const BlobId = z.string().regex(/^[0-9a-f]{64}$/);

/** One file as it differs from the base. */
export const FileChange = FileStat.extend({
  /** Null when the file is deleted. */
  content: z.object({ mode: z.enum(["100644", "100755", "120000"]), blob: BlobId }).nullable(),
});
export type FileChange = z.infer<typeof FileChange>;

export const FilesDelta = z.object({
  changed: z.array(FileChange),
  /** Paths that are the same as on the base again. */
  restored: z.array(z.string()),
});
export type FilesDelta = z.infer<typeof FilesDelta>;

export function applyDelta(files: readonly FileChange[], { changed, restored }: FilesDelta): FileChange[] {
  const replaced = new Set([...restored, ...changed.map(({ path }) => path)]);
  return [...files.filter(({ path }) => !replaced.has(path)), ...changed].sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function contentKey({ path, content }: Pick<FileChange, "path" | "content">): string {
  return `${content?.mode} ${content?.blob} ${path}`;
}

/** Short, and different whenever the file is. */
export function versionOf({ content }: FileChange): string {
  return content ? `${content.mode}-${content.blob.slice(0, 16)}` : "deleted";
}

export function deltaBetween(before: readonly FileChange[], after: readonly FileChange[]): FilesDelta {
  const known = new Set(before.map(contentKey));
  const remaining = new Set(after.map(({ path }) => path));
  return {
    changed: after.filter((file) => !known.has(contentKey(file))),
    restored: before.map(({ path }) => path).filter((path) => !remaining.has(path)),
  };
}

export function isEmptyDelta({ changed, restored }: FilesDelta): boolean {
  return changed.length === 0 && restored.length === 0;
}

export function sameFiles(a: readonly FileChange[], b: readonly FileChange[]): boolean {
  return isEmptyDelta(deltaBetween(a, b));
}
