import { FailureStage, type GateFailure } from "../model/verdict";

/** A syntax error hides type errors, so a smaller count at an earlier stage is no progress. */
function isBetter(failure: GateFailure, other: GateFailure): boolean {
  const rank = ({ stage }: GateFailure): number => FailureStage.options.indexOf(stage);
  return rank(failure) === rank(other) ? failure.count < other.count : rank(failure) > rank(other);
}

/** Whether the latest of these failures is better than all before it. */
export function madeProgress(failures: readonly GateFailure[]): boolean {
  const latest = failures.at(-1);
  return !latest || failures.slice(0, -1).every((earlier) => isBetter(latest, earlier));
}

/** The same failure twice, or two attempts in a row that got no further than before. */
export function hasStalled(failures: readonly GateFailure[]): boolean {
  if (failures.length < 2) return false;
  if (failures.at(-1)?.signature === failures.at(-2)?.signature) return true;
  return !madeProgress(failures) && !madeProgress(failures.slice(0, -1));
}
