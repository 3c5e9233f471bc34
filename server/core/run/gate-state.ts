import type { RunConflict } from "../model/conflict";
import type { EventOf } from "./events";

export type GateResult = EventOf<"gate.finished">;

/** How the present files stand with the gate. Only `judged` has a verdict on them, so an open conflict is never green. */
export type GateState =
  | { kind: "due"; earlier: GateResult | null }
  | { kind: "conflicted"; earlier: GateResult | null; conflicts: readonly [RunConflict, ...RunConflict[]] }
  | { kind: "judged"; result: GateResult };

/** The gate's result, if it is about the present files, base and checks. */
export function presentResult(gate: GateState): GateResult | null {
  return gate.kind === "judged" ? gate.result : null;
}

/** For showing only: it may be about other files. */
export function latestResult(gate: GateState): GateResult | null {
  return gate.kind === "judged" ? gate.result : gate.earlier;
}

export function openConflicts(gate: GateState): readonly RunConflict[] {
  return gate.kind === "conflicted" ? gate.conflicts : [];
}

/** With its verdict out of date. The conflicts that were open stay so, unless others are given. */
export function outdated(gate: GateState, conflicts: readonly RunConflict[] = openConflicts(gate)): GateState {
  const [first, ...others] = conflicts;
  const earlier = latestResult(gate);
  return first ? { kind: "conflicted", earlier, conflicts: [first, ...others] } : { kind: "due", earlier };
}
