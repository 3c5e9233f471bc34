import type { Operation, TRPCLink } from "@trpc/client";
import { tap } from "@trpc/server/observable";
import type { AppRouter } from "@/server/api/router";
import { COMMAND_HEADER } from "@/server/core/base/command-header";
import { keyOf, write } from "./storage";

/** Commands of one kind about one thing share a key. The server tells them apart by their input. */
function placeOf({ path, input }: Operation): string {
  const { runId, checkpointId, projectId, id } = (input ?? {}) as Record<string, string | undefined>;
  return keyOf(`unanswered:${path}:${runId ?? checkpointId ?? projectId ?? id ?? ""}`);
}

// `crypto.randomUUID` is missing on a page that is served over plain HTTP.
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Gives every command a key, and keeps it until the server has said how the command went. So a command that is sent again
 * before then, even after a reload, has the same key, and the server carries it out once.
 */
export const keyedCommands: TRPCLink<AppRouter> =
  () =>
  ({ op, next }) => {
    if (op.type !== "mutation") return next(op);
    const place = placeOf(op);
    const key = localStorage.getItem(place) ?? newKey();
    const keep = (isUnanswered: boolean): boolean => write(localStorage, place, isUnanswered ? key : null);
    keep(true);
    return next({ ...op, context: { ...op.context, key } }).pipe(
      tap({
        next: () => keep(false),
        // After a fault of the server or of its database, the command may have been carried out all the same.
        error: ({ data }) => keep(!data || data.httpStatus >= 500),
      }),
    );
  };

export function keyHeader({ op: { context } }: { op: Operation }): Record<string, string> {
  return typeof context.key === "string" ? { [COMMAND_HEADER]: context.key } : {};
}
