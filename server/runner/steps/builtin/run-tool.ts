import { z } from "zod";
import { isInView } from "../../../agents/builtin/context/in-view";
import { toolFor } from "../../../agents/builtin/tools/catalog";
import { askHuman } from "../../../agents/builtin/tools/concluding";
import { failedResult, type Tool, type ToolContext, type ToolResult } from "../../../agents/builtin/tools/contract";
import { editFile, writeFile } from "../../../agents/builtin/tools/editing";
import { decodeFile } from "../../../agents/builtin/tools/file-text";
import { mcpTool } from "../../../agents/builtin/tools/mcp";
import { recallable } from "../../../agents/builtin/tools/recall";
import { commandOf } from "../../../agents/builtin/tools/running";
import { viewPage } from "../../../agents/builtin/tools/view-page";
import type { Subject } from "../../../core/model/checkpoint";
import { mayRunProjectCode, ruleOnCommand } from "../../../core/model/command-policy";
import { questionsOf } from "../../../core/model/commands/ruling";
import { callInput, type ToolCall } from "../../../core/model/conversation";
import { toolLabel, type McpTool } from "../../../core/model/mcp";
import { protectedBy } from "../../../core/model/protected-paths";
import { timeLeftMs } from "../../../core/run/budget";
import { resultLimit, whyNoRoomForPicture } from "../../../core/run/builtin/context-budget";
import { needsApproval } from "../../../core/run/command-approval";
import { chooseSide } from "../../../core/run/settling";
import type { BuiltinRun } from "../../../core/run/state";
import type { Conversion } from "../../../repository/forms/conversion";
import { hasRoom } from "../../../system/disk";
import { whyNotAskable } from "../../../workspace/registry-answers";
import { removeFolder } from "../../../workspace/remove-folder";
import type { Snapshot } from "../../../workspace/workspace";
import type { Session } from "../../session";
import { requestedPackages, unapprovedPackages } from "../dependencies";
import { whyBlind } from "../model";
import { resultEvents } from "../tool-events";
import { recordCall, recordWithoutWrites } from "./record-call";

export async function runTool(session: Session, run: BuiltinRun, call: ToolCall): Promise<void> {
  const cleared = await clearCall(session, run, call);
  if ("definition" in cleared) await perform(session, run, call, cleared);
  else if ("kind" in cleared) await session.record([{ type: "checkpoint.opened", subject: cleared }]);
  else await session.record(resultEvents(call, cleared));
}

async function perform(session: Session, run: BuiltinRun, call: ToolCall, tool: Tool): Promise<void> {
  const { setup } = run;
  const { conversation } = run.agent;
  if (!setup || !conversation) throw new Error(`Run ${run.id} is not ready for a tool.`);
  const workspace = await session.workspaceFor(run);
  if (["local", "global"].includes(tool.effect) && !tool.instant)
    await session.record([{ type: "tool.started", callId: call.callId }]);

  const snapshot = (): Promise<Snapshot> => session.snapshot(run);
  const conversionFor = (path: string): Promise<Conversion> => session.conversionFor(run, setup.base, path);
  const context: ToolContext = {
    gate: session.app.gate,
    workspace,
    files: workspace.files,
    snapshot,
    conversionFor,
    decode: (path, bytes) => decodeFile({ workspace, snapshot, conversionFor }, path, bytes),
    paths: async () => (await session.filesOf(setup.base)).pathsWith(run.change.files),
    searchesIgnored: true,
    scratch: session.scratchOf(run),
    isUnchanged: run.change.files.length === 0,
    mostOutput: resultLimit(conversation.contextTokens),
    mostMs: session.services ? timeLeftMs(run, session.app.clock.now()) : Infinity,
    numbersLines: run.source.question,
    isInView: (path, text) => isInView(conversation, path, text),
    isProtected: protectedBy(setup.profile.protect, run.task.protect),
    chooseSide: (path, side) => chooseSide(run, path, side),
    remarkIds: run.pull?.round?.remarks ?? [],
    earlierTexts: async () => (await session.journal.readEvents()).flatMap(({ event }) => recallable(event)),
    viewer: session.viewer,
    whyNoPicture: async () => whyNoRoomForPicture(conversation) ?? (await whyBlind(session, run, conversation.route)),
    signal: session.signal,
    onProgress: session.announce,
  };
  const make = (): Promise<ToolResult> =>
    tool.call(callInput(call), context).catch((error: unknown) => afterFullDisk(context, error));

  // The application runs in another workspace, so this one is as it was.
  if (tool === viewPage) {
    const result = await make();
    await session.recordInWorkspace(resultEvents(call, result), result.blobs);
    return;
  }
  if (setup.profile.prepare.length > 0 && mayRunProjectCode(commandOf(call) ?? ""))
    await context.gate.generate({ ...context, snapshot: await snapshot() });
  const atWork = { session, run, workspace, call, tool };
  if (run.phase === "plan" && tool.needsPackages) await recordWithoutWrites(atWork, make);
  else await recordCall(atWork, await make());
}

/** If it was the call that filled the disk, blocking the run would only have it made again. */
async function afterFullDisk(
  { workspace: { root, machine }, scratch }: ToolContext,
  error: unknown,
): Promise<ToolResult> {
  if (hasRoom(machine.home)) throw error;
  await removeFolder(root);
  if (scratch) await removeFolder(scratch.folder);
  if (!hasRoom(machine.home)) throw error;
  const undone = `its changes were undone${scratch ? ", and /tmp was emptied" : ""}`;
  return failedResult("too_large", `The disk filled up during this call, so ${undone}. Write less.`);
}

/** The tool if the call may go ahead. Otherwise the question for a person, or the answer for the model. */
async function clearCall(session: Session, run: BuiltinRun, call: ToolCall): Promise<Tool | Subject | ToolResult> {
  if (run.agent.conversation?.concluded)
    return failedResult("not_run", "An earlier call in this reply ended the phase.");
  if (followsQuestion(run))
    return failedResult("not_run", "You wrote this call before you had the person's answer. Read that first.");
  const listed = run.agent.mcp.tools.find(({ name }) => name === call.name);
  if (listed && session.services)
    return clearMcpCall(run, call, listed, await mcpTool(listed, session.services.servers.call));
  const tool = scratchWriter(session, run, call) ?? toolFor(run, call.name);
  if (!("definition" in tool)) return tool;

  // A plan is made with the packages that are installed, whatever the manifests say by now.
  const unapproved = tool.needsPackages && run.phase !== "plan" ? await unapprovedPackages(session, run) : null;
  if (unapproved) return unapproved;

  const command = commandOf(call);
  if (command === undefined) return tool;
  const ruling = ruleOnCommand(command);
  if (ruling.kind === "refuse") return failedResult("refused", ruling.reason);
  if (ruling.kind === "dependency") {
    if (run.phase !== "plan") return requestedPackages(session, run, call, ruling);
    const cause = "The project's packages are installed, and none can be added or removed now.";
    return failedResult("refused", `${cause} Name the package in your ${run.source.question ? "answer" : "plan"}.`);
  }
  const unfit = whyNotAskable(questionsOf(ruling));
  if (unfit) return failedResult("refused", unfit);
  const asks = ruling.kind === "ask" && needsApproval(run, call, command);
  return asks ? { kind: "command", callId: call.callId, command, reason: ruling.reason } : tool;
}

function followsQuestion({ agent: { conversation } }: BuiltinRun): boolean {
  const messages = conversation?.messages ?? [];
  const results = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return results.some((result) => result.role === "tool" && result.name === askHuman.name && !result.failed);
}

/** Writing in `/tmp` changes nothing, so it is allowed while planning too. */
function scratchWriter(session: Session, run: BuiltinRun, call: ToolCall): Tool | undefined {
  const tool = [writeFile, editFile].find(({ name }) => name === call.name);
  const path = tool && z.object({ path: z.string() }).safeParse(callInput(call)).data?.path;
  return path && session.scratchOf(run)?.holds(path) ? tool : undefined;
}

/** `yes` doesn't speak for a person here: a server acts outside the sandbox. */
function clearMcpCall(run: BuiltinRun, call: ToolCall, listed: McpTool, tool: Tool): Tool | Subject | ToolResult {
  const input = callInput(call);
  const label = toolLabel(listed);
  const objection = tool.objection(input);
  if (objection) return objection;
  if (run.work.allowedCall === call.callId || run.worker?.allowedTools?.includes(label)) return tool;
  const reason = `The MCP server ${listed.server} runs outside the sandbox.`;
  return {
    kind: "command",
    callId: call.callId,
    command: `${label} ${JSON.stringify(input, null, 2)}`,
    reason,
    tool: label,
  };
}
