import type { EvalTask } from "../task";
import { features } from "./features";
import { fixes } from "./fixes";
import { impossible, refactors } from "./refactors";

const KINDS = [fixes, refactors, features, [impossible]];

/** The kinds take turns, so that a run which is stopped early has tried some of each. */
export const TASKS: EvalTask[] = KINDS.flatMap((tasks) => tasks.map((task, turn) => ({ task, turn })))
  .sort((a, b) => a.turn - b.turn)
  .map(({ task }) => task);
