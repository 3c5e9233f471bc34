import type { RunEvent } from "./events";
import type { RunState, Undo } from "./state";

/** The undo that has taken a run's change back. One that was only delivered on another branch has yet to be merged. */
export function undoneBy({ undos, landed }: Pick<RunState, "undos" | "landed">): Undo | null {
  return undos.find(({ delivered, branch }) => !delivered || branch === landed?.branch) ?? null;
}

/** What a run has yet to record of an undo of it, which either stands or has been undone itself. */
export function hearOfUndo({ undos }: RunState, undo: Undo, stands: boolean): RunEvent[] {
  const known = undos.find(({ runId }) => runId === undo.runId);
  // Its pull request has been merged.
  if (stands && known?.delivered && !undo.delivered) return [{ type: "undo.landed", ...undo }];
  if ((known !== undefined) === stands) return [];
  return [stands ? { type: "undo.landed", ...undo } : { type: "undo.reverted", runId: undo.runId }];
}
