import type { Status } from "../core/run/events";

export const EXIT = { success: 0, failed: 1, usage: 2, waiting: 3, blocked: 4, refused: 5, interrupted: 130 } as const;

/** For the commands that follow a run until it ends or needs a person. */
export function exitCodeFor(status: Status): number {
  if (status === "done") return EXIT.success;
  if (status === "waiting_approval") return EXIT.waiting;
  return status === "blocked" ? EXIT.blocked : EXIT.failed;
}
