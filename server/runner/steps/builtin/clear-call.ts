import { definitionsFor, toolsFor } from "../../../agents/builtin/tools/catalog";
import { failedResult, type Tool, type ToolResult } from "../../../agents/builtin/tools/contract";
import { mcpTool } from "../../../agents/builtin/tools/mcp";
import { CommandInput, runCommand } from "../../../agents/builtin/tools/running";
import type { Subject } from "../../../core/model/checkpoint";
import { needsApproval, ruleOnCommand } from "../../../core/model/command-policy";
import { callInput, type ToolCall } from "../../../core/model/conversation";
import { toolLabel, type McpTool } from "../../../core/model/mcp";
import type { RunState } from "../../../core/run/state";
import type { Session } from "../../session";
import { requestedPackages, unapprovedPackages } from "../dependencies";

/** The tool if the call may go ahead. Otherwise the question for a person, or the answer for the model. */
export async function clearCall(session: Session, run: RunState, call: ToolCall): Promise<Tool | Subject | ToolResult> {
  if (run.conversation?.concluded) return failedResult("not_run", "An earlier call in this reply ended the phase.");
  const listed = run.mcp.tools.find(({ name }) => name === call.name);
  if (listed && session.servers) return clearMcpCall(run, call, listed, await mcpTool(listed, session.servers.call));
  const tool = toolsFor(run.phase).find(({ name }) => name === call.name);
  if (!tool) {
    const later = run.phase === "plan" ? " The tools for editing come after submit_plan." : "";
    const offered = definitionsFor(run).map(({ name }) => name);
    return failedResult("unknown_tool", `In this phase, use one of: ${offered.join(", ")}.${later}`);
  }

  const unapproved = tool.needsPackages ? await unapprovedPackages(session, run) : null;
  if (unapproved) return unapproved;

  const command = tool === runCommand ? CommandInput.safeParse(callInput(call)).data?.command : undefined;
  if (command === undefined) return tool;
  const ruling = ruleOnCommand(command);
  if (ruling.kind === "refuse") return failedResult("refused", ruling.reason);
  if (ruling.kind === "dependency") return requestedPackages(session, run, call, ruling);
  const asks = ruling.kind === "ask" && needsApproval(run, call, command);
  return asks ? { kind: "command", callId: call.callId, command, reason: ruling.reason } : tool;
}

/** `yes` doesn't speak for a person here: a server acts outside the sandbox. */
function clearMcpCall(run: RunState, call: ToolCall, listed: McpTool, tool: Tool): Tool | Subject | ToolResult {
  const [input, label] = [callInput(call), toolLabel(listed)];
  const objection = tool.objection(input);
  if (objection) return objection;
  if (run.allowedCall === call.callId || run.worker?.allowedTools?.includes(label)) return tool;
  const reason = `The MCP server ${listed.server} runs outside the sandbox.`;
  return {
    kind: "command",
    callId: call.callId,
    command: `${label} ${JSON.stringify(input, null, 2)}`,
    reason,
    tool: label,
  };
}
