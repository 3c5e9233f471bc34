import type { ToolResult } from "../../agents/builtin/tools/contract";
import { listSome } from "../../core/base/text";
import { callTarget, type ToolCall } from "../../core/model/conversation";
import type { RunEvent } from "../../core/run/events";
import type { Capture } from "../session";

export function resultEvents(
  call: ToolCall,
  { error, output, typeErrors, failedTests, inView, events = [] }: ToolResult,
): RunEvent[] {
  const { callId, name } = call;
  return [
    { type: "tool.finished", callId, name, target: callTarget(call), error, output, typeErrors, failedTests, inView },
    ...events,
  ];
}

export function captureEvents({ events, ignored }: Omit<Capture, "tree">): RunEvent[] {
  const text = `Git ignores ${listSome(ignored)}, so that is no part of your change and the checks won't see it.`;
  return ignored.length > 0 ? [...events, { type: "note.added", text }] : events;
}
