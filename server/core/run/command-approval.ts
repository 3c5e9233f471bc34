import type { ToolCall } from "../model/conversation";
import type { RunState } from "./state";

/** Whether a command that was ruled "ask" must still wait for a person. `yes` speaks for them only inside a sandbox. */
export function needsApproval({ task, worker, work }: RunState, call: ToolCall, command: string): boolean {
  if (work.allowedCall === call.callId || worker?.allowedCommands.includes(command)) return false;
  return !task.yes || worker?.sandboxProblem !== null;
}
