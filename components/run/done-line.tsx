import type { ReactNode } from "react";
import type { Done } from "@/server/core/model/task";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { Code } from "../ui/text";

export function describeDone(done: Done): ReactNode {
  if (done.kind === "refactor") return "the checks stay as green as they were";
  if (done.kind === "expect") return `a new test proves: ${done.text}`;
  return (
    <>
      <Code>{done.command}</Code> exits with 0
    </>
  );
}

/** What counts as done, and whether that is only the agent's word. */
export function DoneLine({ run: { task, plan, status, phase, verdict } }: { run: RunView }): ReactNode {
  // An outside agent can hand over its work with no plan.
  if (task.doneBy && !plan && (phase === "verify" || verdict))
    return "The agent did not propose what counts as done, so the checks only have to stay as green as they were.";
  if (task.doneBy && !plan) return `The agent ${hasEnded(status) ? "did not" : "will"} propose what counts as done.`;
  return (
    <>
      {task.doneBy ? "Proposed by the agent: done" : "Done"} when {describeDone(task.done)}
    </>
  );
}
