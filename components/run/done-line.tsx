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
export function DoneLine({ run: { task, plan, status } }: { run: RunView }): ReactNode {
  if (task.doneBy && !plan) return `The agent ${hasEnded(status) ? "did not" : "will"} propose what counts as done.`;
  return (
    <>
      {task.doneBy ? "Proposed by the agent: done" : "Done"} when {describeDone(task.done)}
    </>
  );
}
