import { statfsSync } from "node:fs";
import { messageOf, UserFacingError } from "../core/base/errors";

/** Work stops while there is still room to record why. */
const LEAST_FREE_MB = 32;

export function freeMb(folder: string): number {
  const { bavail, bsize, blocks } = statfsSync(folder);
  // Some network file systems report no size at all.
  return blocks === 0 ? Infinity : Math.floor((bavail * bsize) / 1024 ** 2);
}

export function diskFull(folder: string): UserFacingError {
  return new UserFacingError("environment", `The disk that holds ${folder} is full: make room, and try again.`);
}

export function hasRoom(folder: string): boolean {
  return freeMb(folder) >= LEAST_FREE_MB;
}

export function requireRoom(folder: string): void {
  if (!hasRoom(folder)) throw diskFull(folder);
}

/** Matches both Node's and SQLite's wording. */
export function isDiskFull(error: unknown): boolean {
  return /\b(ENOSPC|EDQUOT|SQLITE_FULL)\b|database or disk is full/.test(messageOf(error));
}

/** The error as a person should read it, or null for one that Holdpoint didn't foresee. */
export function asKnownFault(error: unknown, home: string): UserFacingError | null {
  if (error instanceof UserFacingError) return error;
  return isDiskFull(error) ? diskFull(home) : null;
}
