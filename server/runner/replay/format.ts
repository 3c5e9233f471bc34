import { z } from "zod";
import { imagesOf } from "../../core/model/attachment";
import { BlobId, type FileChange } from "../../core/model/change";
import { imagesIn } from "../../core/model/conversation";
import { Actor, RunEvent } from "../../core/run/events";

// A run as JSON Lines: a header, its events in order, and an end. Bytes come just before the first event that names them.
// Files that people have kept must be read by every later version, so lines may gain fields and never change otherwise.

export const FORMAT = "holdpoint-run";
export const VERSION = 1;

export const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal(FORMAT), version: z.int(), holdpoint: z.string(), run: z.string() }),
  /** Null if it was left out for holding a secret. */
  z.object({ type: z.literal("blob"), id: BlobId, base64: z.string().nullable() }),
  z.object({
    type: z.literal("event"),
    seq: z.int(),
    at: z.iso.datetime(),
    actor: Actor,
    cause: z.int().nullable(),
    event: RunEvent,
  }),
  z.object({ type: z.literal("end"), events: z.int() }),
]);
export type Line = z.infer<typeof Line>;

export function blobsNamedBy(event: RunEvent): string[] {
  const ofFiles = (files: readonly FileChange[]): string[] => files.flatMap(({ content }) => content?.blob ?? []);
  switch (event.type) {
    case "run.created":
    case "note.added":
    case "note.sent":
      return imagesOf(event.attachments).map(({ blob }) => blob);
    case "conversation.opened":
      return imagesIn(event.earlier?.messages ?? []).map(({ blob }) => blob);
    case "gate.finished":
      return event.outputs.map(({ blob }) => blob);
    case "tool.finished":
      return event.picture ? [event.picture.blob] : [];
    case "page.pictured":
      return [event.page.before, event.page.after].flatMap((side) =>
        Object.values(side?.pictures ?? {}).map(({ blob }) => blob),
      );
    case "files.changed":
      return ofFiles(event.changed);
    case "change.rebased":
      return ofFiles(event.files);
    case "change.borrowed":
      return ofFiles([...event.files, ...event.installedFiles]);
    default:
      return [];
  }
}
