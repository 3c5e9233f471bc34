import { deltaBetween, isEmptyDelta, type FileChange } from "../model/change";
import {
  concerns,
  describeConflicts,
  isAtOrBelow,
  type RunConflict,
  type Side,
  type StoredConflict,
} from "../model/conflict";
import type { EventOf, RunEvent } from "./events";
import { openConflicts, outdated, type GateState } from "./gate-state";
import type { RunState } from "./state";

// A conflict is answered by an edit of its files or by choosing a side. It is settled once nothing of git's is left in them.

/** Those that are open already stay so: a clean rebase says nothing about them. */
export function afterRebase(gate: GateState, added: readonly StoredConflict[]): GateState {
  return outdated(gate, [...openConflicts(gate), ...added.map((conflict) => ({ ...conflict, answer: null }))]);
}

export function afterEdit(gate: GateState, before: readonly FileChange[], after: readonly FileChange[]): GateState {
  if (gate.kind !== "conflicted") return outdated(gate);
  const { changed, restored } = deltaBetween(before, after);
  const paths = [...changed.map(({ path }) => path), ...restored];
  const modeOf = (files: readonly FileChange[], path: string): string | undefined =>
    files.find((file) => file.path === path)?.content?.mode;
  const answers = (conflict: RunConflict, path: string): boolean =>
    concerns(conflict, path) && (conflict.kind !== "mode" || modeOf(before, path) !== modeOf(after, path));
  return outdated(
    gate,
    gate.conflicts.map((conflict) =>
      paths.some((path) => answers(conflict, path)) ? { ...conflict, answer: "edit" } : conflict,
    ),
  );
}

export function afterChoice(gate: GateState, { index, side }: EventOf<"conflict.answered">): GateState {
  return outdated(
    gate,
    openConflicts(gate).map((conflict, at) => (at === index ? { ...conflict, answer: side } : conflict)),
  );
}

/** Gives a conflict's paths wholly to one side. Null if there is no such conflict, or the log lacks that side. */
export function chooseSide({ gate, change: { files } }: RunState, path: string, side: Side): RunEvent[] | null {
  const conflicts = openConflicts(gate);
  const candidates = conflicts.filter((conflict) => concerns(conflict, path));
  const conflict = candidates.find(({ answer }) => !answer) ?? candidates[0];
  const chosen = conflict && filesOfSide(conflict, side, files);
  if (!chosen) return null;
  const delta = deltaBetween(files, [...files.filter((file) => !concerns(conflict, file.path)), ...chosen]);
  return [
    ...(isEmptyDelta(delta) ? [] : [{ type: "files.changed", ...delta } as const]),
    { type: "conflict.answered", index: conflicts.indexOf(conflict), side },
  ];
}

function filesOfSide(conflict: RunConflict, side: Side, files: readonly FileChange[]): FileChange[] | undefined {
  const present = files.filter(({ path }) => concerns(conflict, path));
  const [file] = present;
  const own = conflict.own?.[0]?.content;
  if (conflict.kind === "mode" && own && file?.content && file.content.blob !== own.blob) {
    // The file's lines conflicted too, so keep how they were settled and change only its mode.
    const other = own.mode === "100755" ? "100644" : "100755";
    return [{ ...file, content: { ...file.content, mode: side === "change" ? own.mode : other } }];
  }
  if (side === "target") return conflict.theirs ?? [];
  return conflict.kind === "folder_moved" ? present : conflict.own;
}

/** Settles what has been answered, and sends the rest back. `marked` are the files that still hold git's markers. */
export function settle({ gate, change: { files }, task }: RunState, marked: readonly string[]): RunEvent[] {
  const isSettled = (conflict: RunConflict): boolean =>
    conflict.answer !== null &&
    !marked.some((path) => concerns(conflict, path)) &&
    !files.some(({ path }) => conflict.aside !== undefined && isAtOrBelow(path, conflict.aside));
  const conflicts = openConflicts(gate);
  const indexes = conflicts.flatMap((conflict, index) => (isSettled(conflict) ? index : []));
  const left = conflicts.filter((conflict) => !isSettled(conflict));
  return [
    ...(indexes.length > 0 ? [{ type: "conflicts.settled", indexes } as const] : []),
    ...(left.length > 0 ? [{ type: "phase.entered", phase: "edit", reason: whyOpen(left, task.target) } as const] : []),
  ];
}

export function whyOpen(conflicts: readonly RunConflict[], target: string): string {
  return `${conflicts[0]?.with ?? target} has moved, and the change conflicts with it. ${describeConflicts(conflicts, target)}`;
}
