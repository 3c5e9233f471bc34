import { isOnItsWayToLand, isRunnable, type RunState } from "../core/run/state";
import { unlessAborted } from "../system/unless-aborted";
import type { Claim } from "./claim";
import type { Session } from "./session";

/** Told when a worker starts to wait for its turn, and when it stops. Meanwhile it needs no place among the workers. */
export type OnWait = (isWaiting: boolean) => void;

/** By project: ends when the last run in its line has had its turn. */
export type LandingLines = Map<string, Promise<unknown>>;

/**
 * One approved run of a project lands at a time. It keeps its turn while it is rebased and checked again: otherwise
 * each merge would void the checks of all the others, and a run could be overtaken for ever.
 */
export class PlaceInLine implements Claim {
  private giveUp: (() => void) | null = null;
  /** Ends when the runs before this one have had their turns. */
  private ahead: Promise<unknown> | undefined;

  constructor(
    private readonly lines: LandingLines,
    private readonly onWait: OnWait,
  ) {}

  /** No other process works on these runs, so one that is working was left by a crash. */
  mayStart({ status }: RunState): boolean {
    return isRunnable(status);
  }

  /** An approved run takes its place in line here. */
  mustWait(run: RunState): boolean {
    if (!isOnItsWayToLand(run)) this.end();
    else if (!this.giveUp) this.join(run);
    return this.ahead !== undefined;
  }

  async goesOn(run: RunState, session: Session): Promise<true> {
    if (this.mustWait(run)) await this.waitForTurn(session);
    return true;
  }

  end(): void {
    this.giveUp?.();
    this.giveUp = null;
    this.ahead = undefined;
  }

  private join({ projectId }: RunState): void {
    const { lines } = this;
    this.ahead = lines.get(projectId);
    const end = Promise.all([this.ahead, new Promise<void>((resolve) => (this.giveUp = resolve))]).then(() => {
      if (lines.get(projectId) === end) lines.delete(projectId);
    });
    lines.set(projectId, end);
  }

  private async waitForTurn(session: Session): Promise<void> {
    session.close();
    await session.noteWait({ for: "landing" });
    this.onWait(true);
    await unlessAborted(Promise.resolve(this.ahead), session.signal).finally(() => this.onWait(false));
    this.ahead = undefined;
    await session.noteWait(null);
  }
}
