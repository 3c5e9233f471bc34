import { unlessAborted } from "../gate/heavy-checks";
import { isOnItsWayToLand, isRunnable, type RunState } from "../run/state";
import type { Session } from "./session";
import type { Shift } from "./shift";

/** Told when a worker starts to wait for its turn, and when it stops. Meanwhile it needs no place among the workers. */
export type OnWait = (isWaiting: boolean) => void;

const lines = new Map<string, Promise<unknown>>();

/**
 * One approved run of a project lands at a time. It keeps its turn while it is rebased and checked again: otherwise
 * each merge would void the checks of all the others, and a run could be overtaken for ever.
 */
export class PlaceInLine implements Shift {
  private giveUp: (() => void) | null = null;

  constructor(private readonly onWait: OnWait) {}

  /** No other process works on these runs, so one that is working was left by a crash. */
  mayStart({ status }: RunState): boolean {
    return isRunnable(status);
  }

  async goesOn(run: RunState, session: Session): Promise<true> {
    if (!isOnItsWayToLand(run)) this.end();
    else if (!this.giveUp) await this.waitForTurn(run, session);
    return true;
  }

  end(): void {
    this.giveUp?.();
    this.giveUp = null;
  }

  private async waitForTurn({ projectId }: RunState, session: Session): Promise<void> {
    const ahead = lines.get(projectId);
    const end = Promise.all([ahead, new Promise<void>((resolve) => (this.giveUp = resolve))]).then(() => {
      if (lines.get(projectId) === end) lines.delete(projectId);
    });
    lines.set(projectId, end);
    if (!ahead) return;
    session.close();
    session.announce("Waiting for the changes that were approved earlier to land");
    this.onWait(true);
    await unlessAborted(ahead, session.signal).finally(() => this.onWait(false));
  }
}
