import type { TRPCError } from "@trpc/server";
import { z } from "zod";
import { UserFacingError, type ErrorCode } from "../core/base/errors";
import { faultsOfIssues, InputError, type Fault } from "../core/base/faults";
import { megabytes, MOST } from "../core/base/size-limits";

/** What a client is told of a request that failed. */
export interface Explanation {
  reason: ErrorCode | "internal";
  message: string;
  faults?: readonly Fault[];
}

export function explain({ cause, code, message }: TRPCError): Explanation {
  if (cause instanceof InputError) return { reason: cause.code, message: cause.message, faults: cause.faults };
  if (cause instanceof UserFacingError) return { reason: cause.code, message: cause.message };
  if (code === "PAYLOAD_TOO_LARGE")
    return {
      reason: "usage",
      message: `The request is over ${megabytes(MOST.requestBytes)}: send less text, or fewer files.`,
    };
  if (code === "BAD_REQUEST" || code === "PARSE_ERROR")
    return { reason: "usage", message: "The request can't be read: reload the page, and try again." };
  return { reason: "internal", message };
}

function pathToNul(value: unknown): string[] | undefined {
  if (typeof value === "string") return value.includes("\0") ? [] : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, part] of Object.entries(value)) {
    const path = key.includes("\0") ? [] : pathToNul(part);
    if (path) return [key, ...path];
  }
  return undefined;
}

/** Why the system could not use a path, by its error's code. */
const PATH_FAULTS: Record<string, string> = {
  ENAMETOOLONG: "That path, or a name in it, is too long: shorten it.",
  ENOTDIR: "A part of that path is a file, and not a folder: correct it.",
  ELOOP: "The links in that path go round in a circle: give the real path.",
  EACCES: "Holdpoint is not allowed to open that path: change its permissions, or give another.",
};

/** A failure that the request's own input is to blame for, in our words. Null for any other. */
export function asBadInput(fault: unknown, input: unknown): InputError | null {
  if (fault instanceof z.ZodError) return new InputError(faultsOfIssues(fault.issues, input));
  // Free text may hold a NUL, but no path, argument or column of PostgreSQL can. Some refusals quote Node on this.
  const isForeseen = fault instanceof UserFacingError && !/null bytes?/i.test(fault.message);
  const path = isForeseen ? undefined : pathToNul(input);
  if (path) return new InputError([{ path, message: "The text holds a NUL character: take it out." }]);
  const message = PATH_FAULTS[(fault as NodeJS.ErrnoException | undefined)?.code ?? ""];
  const hasPath = typeof input === "object" && input !== null && "path" in input;
  return message && hasPath ? new InputError([{ path: ["path"], message }]) : null;
}
