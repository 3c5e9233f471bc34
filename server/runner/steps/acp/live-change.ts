import pLimit from "p-limit";
import { messageOf } from "../../../core/base/errors";
import type { RunEvent } from "../../../core/run/events";
import type { AcpRun } from "../../../core/run/state";
import { FileError } from "../../../workspace/files";
import type { Workspace } from "../../../workspace/workspace";
import { captureEvents, captureUnlessRefused, isRefusal } from "../tool-events";
import type { TurnLog } from "./turn-log";

/** Reading a change starts git several times, which a row of quick edits shouldn't pay for each. */
const PAUSE_MS = 1000;

/** Keeps the log up with the files while the agent works, for the page's counts and against a crash. */
export class LiveChange {
  private readonly oneAtATime = pLimit(1);
  private timer: NodeJS.Timeout | undefined;
  private lastRead = 0;
  private isClosed = false;

  /** With no workspace nothing is recorded, as while the agent plans. */
  constructor(
    private readonly log: TurnLog,
    private readonly workspace: Workspace | null,
    private readonly notItsOwn: readonly string[],
  ) {}

  readSoon(): void {
    if (this.isClosed) return;
    const read = (): void => {
      this.read().catch((error: unknown) => {
        // Files that can't be recorded are undone at the end of the turn, with all that came after them, so it ends now.
        if (isRefusal(error)) this.log.due ??= () => [];
      });
    };
    this.timer ??= setTimeout(read, Math.max(0, this.lastRead + PAUSE_MS - Date.now()));
  }

  /** Gives the run with the files as they are now. */
  read(): Promise<AcpRun> {
    return this.oneAtATime(async () => {
      const { log, workspace } = this;
      clearTimeout(this.timer);
      this.timer = undefined;
      this.lastRead = Date.now();
      const run = await log.latest();
      if (!workspace || this.isClosed) return run;
      const options = { isInUse: true, notItsOwn: this.notItsOwn };
      const { events, blobs } = await log.session
        .capture(run, workspace, "unknown", options)
        .catch((error: unknown) => {
          // A fault that lasts shows again at the last reading.
          throw isRefusal(error)
            ? error
            : new FileError(
                "not_found",
                `The files could not be read while they changed (${messageOf(error)}). Try again.`,
              );
        });
      return log.decide(() => events, blobs);
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.oneAtATime(() => undefined);
  }

  /** The last reading, once the agent is gone. It is left to the caller to record. */
  async readLast(run: AcpRun): Promise<{ events: RunEvent[]; blobs: Uint8Array[]; isRefused: boolean }> {
    const { log, workspace, notItsOwn } = this;
    const capture = workspace && (await captureUnlessRefused(log.session, run, workspace, "unknown", { notItsOwn }));
    if (!(capture instanceof FileError))
      return { events: capture ? captureEvents(capture) : [], blobs: capture?.blobs ?? [], isRefused: false };
    const text = `${capture.message} So your latest edits were undone: look at git diff. Put large output in /tmp.`;
    return { events: [{ type: "note.added", text }], blobs: [], isRefused: true };
  }
}
