import { toolsFor } from "../../agent/tools/catalog";
import { failedResult, type Tool, type ToolResult } from "../../agent/tools/contract";
import { CommandInput, runCommand } from "../../agent/tools/running";
import type { Subject } from "../../run/checkpoint";
import { needsApproval, ruleOnCommand } from "../../run/command-policy";
import { callInput, callTarget, type ToolCall } from "../../run/conversation";
import type { RunEvent } from "../../run/events";
import { protectedBy } from "../../run/protected-paths";
import type { RunState } from "../../run/state";
import { listSome } from "../../run/text";
import type { Capture, Session } from "../session";
import { requestedPackages, unapprovedPackages } from "./dependencies";

export function resultEvents(
  call: ToolCall,
  { error, output, typeErrors, failedTests, events = [] }: ToolResult,
): RunEvent[] {
  const { callId, name } = call;
  return [
    { type: "tool.finished", callId, name, target: callTarget(call), error, output, typeErrors, failedTests },
    ...events,
  ];
}

export function captureEvents({ events, ignored }: Capture): RunEvent[] {
  const text = `Git ignores ${listSome(ignored)}, so that is no part of your change and the checks won't see it.`;
  return ignored.length > 0 ? [...events, { type: "note.added", text }] : events;
}

export async function runTool(session: Session, run: RunState, call: ToolCall): Promise<void> {
  const cleared = await clear(session, run, call);
  if ("definition" in cleared) await perform(session, run, call, cleared);
  else
    await session.record(
      "kind" in cleared ? [{ type: "checkpoint.opened", subject: cleared }] : resultEvents(call, cleared),
    );
}

/** The tool if the call may go ahead. Otherwise the question for a person, or the answer for the model. */
async function clear(session: Session, run: RunState, call: ToolCall): Promise<Tool | Subject | ToolResult> {
  if (run.conversation?.concluded) return failedResult("not_run", "An earlier call in this reply ended the phase.");
  const offered = toolsFor(run.phase);
  const tool = offered.find(({ name }) => name === call.name);
  if (!tool)
    return failedResult("unknown_tool", `In this phase, use one of: ${offered.map(({ name }) => name).join(", ")}.`);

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

async function perform(session: Session, run: RunState, call: ToolCall, tool: Tool): Promise<void> {
  const snapshot = await session.snapshot(run);
  const workspace = await session.open(snapshot);
  if (tool.effect === "local") await session.record([{ type: "tool.started", callId: call.callId }]);

  const result = await tool.call(callInput(call), {
    workspace,
    snapshot,
    isProtected: protectedBy([...run.task.protect, ...snapshot.profile.protect]),
    earlierResults: async () =>
      (await session.harness.log.read(run.id)).flatMap(({ event }) => (event.type === "tool.finished" ? [event] : [])),
    signal: session.signal,
    onProgress: session.announce,
  });

  if (!result.wrote) {
    await session.record(resultEvents(call, result));
    // What a check leaves behind, such as a .tsbuildinfo, is not the agent's work. Loading again removes it.
    if (tool.needsPackages && (await session.capture(run, workspace, "unknown")).events.length > 0)
      await session.borrow();
    return;
  }
  const capture = await session.capture(run, workspace, result.wrote);
  await session.record([...resultEvents(call, result), ...captureEvents(capture)], { blobs: capture.blobs });
  session.holds({ ...snapshot, tree: capture.tree });
}
