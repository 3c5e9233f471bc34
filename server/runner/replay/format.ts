import { z } from "zod";
import { BlobId } from "../../core/model/change";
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
  if (event.type === "gate.finished") return event.outputs.map(({ blob }) => blob);
  const files = event.type === "files.changed" ? event.changed : event.type === "change.rebased" ? event.files : [];
  return files.flatMap(({ content }) => content?.blob ?? []);
}
