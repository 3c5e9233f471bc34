import { unlessAborted } from "../gate/heavy-checks";
import type { RunState } from "../run/state";
import type { Session } from "./session";

/** Told when a worker starts to wait for its turn, and when it stops. Meanwhile it needs no place among the workers. */
export type OnWait = (isWaiting: boolean) => void;

const lines = new Map<string, Promise<unknown>>();

/**
 * One approved run of a project lands at a time. It keeps its turn while it is rebased and checked again: otherwise
 * each merge would void the checks of all the others, and a run could be overtaken for ever.
 */
export class PlaceInLine {
  private giveUp: (() => void) | null = null;

  constructor(private readonly onWait: OnWait) {}

  /** Waits for the run's turn if it is on its way to a merge, and leaves the line if it is not. */
  async follow({ projectId, approval, landing }: RunState, session: Session): Promise<void> {
    if (!approval && !landing) return this.leave();
    if (this.giveUp) return;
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

  leave(): void {
    this.giveUp?.();
    this.giveUp = null;
  }
}
