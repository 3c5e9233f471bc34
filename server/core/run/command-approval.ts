import type { ToolCall } from "../model/conversation";
import type { RunState } from "./state";

/**
 * Whether a command that was ruled "ask" must wait for a person. Outside a sandbox it must. Inside one it does only
 * under `reviewCommands`, and there `yes` speaks for them.
 */
export function needsApproval(
  { task, worker, work }: RunState,
  call: Pick<ToolCall, "callId">,
  command: string,
): boolean {
  if (work.allowedCall === call.callId || worker?.allowedCommands.includes(command)) return false;
  return worker?.sandboxProblem !== null || (task.reviewCommands === true && !task.yes);
}
