import { isInView } from "../../../agents/builtin/context/in-view";
import { toolFor } from "../../../agents/builtin/tools/catalog";
import { failedResult, type Tool, type ToolResult } from "../../../agents/builtin/tools/contract";
import { decodeFile } from "../../../agents/builtin/tools/file-text";
import { mcpTool } from "../../../agents/builtin/tools/mcp";
import { recallable } from "../../../agents/builtin/tools/recall";
import { CommandInput, runCommand } from "../../../agents/builtin/tools/running";
import { applyDelta, sameFiles } from "../../../core/model/change";
import type { Subject } from "../../../core/model/checkpoint";
import { ruleOnCommand } from "../../../core/model/command-policy";
import { callInput, type ToolCall } from "../../../core/model/conversation";
import { toolLabel, type McpTool } from "../../../core/model/mcp";
import { protectedBy } from "../../../core/model/protected-paths";
import { resultLimit } from "../../../core/run/builtin/context-budget";
import { needsApproval } from "../../../core/run/command-approval";
import type { RunEvent } from "../../../core/run/events";
import { chooseSide } from "../../../core/run/settling";
import type { BuiltinRun } from "../../../core/run/state";
import { isAttributesFile } from "../../../repository/forms/attributes";
import type { Conversion } from "../../../repository/forms/conversion";
import { hasRoom } from "../../../system/disk";
import { FileError, type FileErrorCode } from "../../../workspace/files";
import { hasReplacement } from "../../../workspace/mixed-encodings";
import { removeFolder } from "../../../workspace/remove-folder";
import type { Snapshot, Workspace } from "../../../workspace/workspace";
import type { Capture, Session } from "../../session";
import { requestedPackages, unapprovedPackages } from "../dependencies";
import { captureEvents, resultEvents } from "../tool-events";

/** Why what a call wrote may not be recorded. */
const REFUSALS: readonly FileErrorCode[] = [
  "too_large",
  "forbidden_path",
  "filtered_path",
  "wrong_encoding",
  "wrong_name",
];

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
  const calling = tool.call(callInput(call), {
    gate: session.app.gate,
    workspace,
    files: workspace.files,
    snapshot,
    conversionFor,
    decode: (path, bytes) => decodeFile({ workspace, snapshot, conversionFor }, path, bytes),
    paths: async () => (await session.filesOf(setup.base)).pathsWith(run.change.files),
    mostOutput: resultLimit(conversation.contextTokens),
    isInView: (path, text) => isInView(conversation, path, text),
    isProtected: protectedBy(setup.profile.protect, run.task.protect),
    chooseSide: (path, side) => chooseSide(run, path, side),
    earlierTexts: async () => (await session.journal.readEvents()).flatMap(({ event }) => recallable(event)),
    signal: session.signal,
    onProgress: session.announce,
    onWait: session.noteWait,
  });
  const result = await calling.catch((error: unknown) => afterFullDisk(workspace, error));

  if (!result.wrote) {
    // Files that only the log has changed reach the workspace when it is next loaded.
    const isBehind = result.events?.some(({ type }) => type === "files.changed");
    const isInStep = !isBehind && workspace.checkout.exists;
    if (isInStep && !tool.needsPackages) return session.recordInWorkspace(resultEvents(call, result));
    await session.record(resultEvents(call, result));
    if (!isInStep) return;
    // What a check leaves behind, such as a .tsbuildinfo, is not the agent's work. Loading again removes it.
    const left = await captureUnlessRefused(session, run, workspace, "unknown");
    if ("tree" in left && left.tree !== (await session.snapshot(run)).tree) await session.borrow();
    return;
  }
  const edit = tool.instant ? await captureEdit(session, run, workspace, result) : null;
  const capture = edit ?? (await captureUnlessRefused(session, run, workspace, result.wrote));
  if (capture instanceof FileError) {
    const advice = capture.code === "too_large" ? " Put large output in /tmp." : "";
    const message = `${capture.message} This call's changes were undone.${advice}`;
    await session.record(resultEvents(call, failedResult(capture.code, message)));
  } else if (capture.needsLoading) {
    await session.borrow();
    await session.record([...resultEvents(call, result), ...captureEvents(capture)], { blobs: capture.blobs });
  } else await session.recordInWorkspace([...resultEvents(call, result), ...captureEvents(capture)], capture.blobs);
}

/** If it was the call that filled the disk, blocking the run would only have it made again. */
async function afterFullDisk({ root, machine }: Workspace, error: unknown): Promise<ToolResult> {
  if (hasRoom(machine.home)) throw error;
  await removeFolder(root);
  if (!hasRoom(machine.home)) throw error;
  return failedResult("too_large", "The disk filled up during this call, so its changes were undone. Write less.");
}

/** After a refusal, the workspace is loaded again before its next use. */
async function captureUnlessRefused(
  session: Session,
  ...what: Parameters<Session["capture"]>
): Promise<Capture | FileError> {
  try {
    return await session.capture(...what);
  } catch (error) {
    if (!(error instanceof FileError) || !REFUSALS.includes(error.code)) throw error;
    await session.borrow();
    return error;
  }
}

/** The usual edit, of one text file, is recorded without git. Null leaves it to git. */
async function captureEdit(
  session: Session,
  { setup, change: { files } }: BuiltinRun,
  workspace: Workspace,
  { wrote, replaced }: ToolResult,
): Promise<Omit<Capture, "tree"> | null> {
  const path = wrote?.[0] ?? "";
  const content = workspace.files.content(path);
  if (!setup || !content || hasReplacement(content.bytes)) return null;
  if ([path, ...files.map((file) => file.path)].some(isAttributesFile)) return null;
  const base = await session.filesOf(setup.base);
  const delta = (await base.storesAsWritten(path, content)) && (await base.compare(path, content, replaced));
  if (!delta) return null;
  const events: RunEvent[] = sameFiles(files, applyDelta(files, delta)) ? [] : [{ type: "files.changed", ...delta }];
  return { events, blobs: delta.changed.length > 0 ? [content.bytes] : [], ignored: [], needsLoading: false };
}

/** The tool if the call may go ahead. Otherwise the question for a person, or the answer for the model. */
async function clearCall(session: Session, run: BuiltinRun, call: ToolCall): Promise<Tool | Subject | ToolResult> {
  if (run.agent.conversation?.concluded)
    return failedResult("not_run", "An earlier call in this reply ended the phase.");
  const listed = run.agent.mcp.tools.find(({ name }) => name === call.name);
  if (listed && session.services)
    return clearMcpCall(run, call, listed, await mcpTool(listed, session.services.servers.call));
  const tool = toolFor(run, call.name);
  if (!("definition" in tool)) return tool;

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
