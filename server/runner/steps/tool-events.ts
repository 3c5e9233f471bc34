import type { ToolResult } from "../../agents/builtin/tools/contract";
import { listSome } from "../../core/base/text";
import { callTarget, type ToolCall } from "../../core/model/conversation";
import type { RunEvent } from "../../core/run/events";
import { FileError, type FileErrorCode } from "../../workspace/files";
import type { Capture, Session } from "../session";

/** Why what a call wrote may not be recorded. */
const REFUSALS: readonly FileErrorCode[] = [
  "too_large",
  "forbidden_path",
  "filtered_path",
  "wrong_encoding",
  "wrong_name",
];

export const isRefusal = (error: unknown): error is FileError =>
  error instanceof FileError && REFUSALS.includes(error.code);

export function resultEvents(
  call: ToolCall,
  { error, output, typeErrors, failedTests, inView, picture, events = [] }: ToolResult,
): RunEvent[] {
  const { callId, name } = call;
  const found = { error, output, typeErrors, failedTests, inView, picture };
  return [{ type: "tool.finished", callId, name, target: callTarget(call), ...found }, ...events];
}

export function captureEvents({ events, ignored }: Omit<Capture, "tree">): RunEvent[] {
  const text = `Git ignores ${listSome(ignored)}, so that is no part of your change and the checks won't see it.`;
  return ignored.length > 0 ? [...events, { type: "note.added", text }] : events;
}

/** After a refusal, the workspace is loaded again before its next use. */
export async function captureUnlessRefused(
  session: Session,
  ...what: Parameters<Session["capture"]>
): Promise<Capture | FileError> {
  try {
    return await session.capture(...what);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await session.borrow();
    return error;
  }
}
