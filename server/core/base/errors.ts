/** A fault that a person can fix. Its message names the cause and the remedy, and is shown as it is. */
export class UserFacingError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export type ErrorCode =
  /** The request is malformed. */
  | "usage"
  | "not_found"
  /** The person's role doesn't allow it. */
  | "forbidden"
  /** The request is well formed, but doesn't fit the state that things are in. */
  | "conflict"
  /** The repository, the machine or the settings are not fit for the work. */
  | "environment";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Prisma quotes the call that failed, over several lines, before it says why. */
export function lastLineOf(error: unknown): string {
  return messageOf(error).trim().split("\n").at(-1) ?? "";
}

export function refuse(message: string): never {
  throw new UserFacingError("conflict", message);
}
