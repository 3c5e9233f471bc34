import { failedResult, type Tool, type ToolResult } from "../../../agents/builtin/tools/contract";
import { listSome } from "../../../core/base/text";
import { applyDelta, sameFiles } from "../../../core/model/change";
import type { ToolCall } from "../../../core/model/conversation";
import type { RunEvent } from "../../../core/run/events";
import type { BuiltinRun } from "../../../core/run/state";
import { isWithin } from "../../../gate/paths";
import { isAttributesFile } from "../../../repository/forms/attributes";
import { FileError } from "../../../workspace/files";
import { hasReplacement } from "../../../workspace/mixed-encodings";
import type { Workspace } from "../../../workspace/workspace";
import type { Capture, Session } from "../../session";
import { captureEvents, captureUnlessRefused, resultEvents } from "../tool-events";

const DISCARDED = "[What this wrote in the repository was discarded: nothing changes there yet. /tmp keeps its files.]";

/** A call, and where it is made. */
export interface CallAtWork {
  session: Session;
  run: BuiltinRun;
  workspace: Workspace;
  call: ToolCall;
  tool: Tool;
}

/** Records a call's result, with what it changed. */
export async function recordCall(
  { session, run, workspace, call, tool }: CallAtWork,
  result: ToolResult,
): Promise<void> {
  if (!result.wrote) {
    // Files that only the log has changed reach the workspace when it is next loaded.
    const isBehind = result.events?.some(({ type }) => type === "files.changed");
    const isInStep = !isBehind && workspace.checkout.exists;
    if (isInStep && !tool.needsPackages) return session.recordInWorkspace(resultEvents(call, result));
    await session.record(resultEvents(call, result));
    if (!isInStep) return;
    // What a check leaves behind, such as a .tsbuildinfo, is not the agent's work. Loading again removes it.
    if (await differsFromLog(session, run, workspace)) await session.borrow();
    return;
  }
  const edit = tool.instant ? await captureEdit(session, run, workspace, result) : null;
  const capture = edit ?? (await captureUnlessRefused(session, run, workspace, result.wrote));
  if (capture instanceof FileError) {
    const advice = capture.code === "too_large" ? " Put large output in /tmp." : "";
    const message = `${capture.message} This call's changes were undone.${advice}`;
    await session.record(resultEvents(call, failedResult(capture.code, message)));
    return;
  }
  const events = [...resultEvents(call, namingChanges(result, capture.events)), ...captureEvents(capture)];
  if (!capture.needsLoading) return session.recordInWorkspace(events, capture.blobs);
  await session.borrow();
  await session.record(events, { blobs: capture.blobs });
}

/** A command doesn't say which files it has changed. */
function namingChanges(result: ToolResult, [event]: readonly RunEvent[]): ToolResult {
  if (result.wrote !== "unknown" || event?.type !== "files.changed") return result;
  const paths = [...event.changed.map(({ path }) => path), ...event.restored];
  return { ...result, output: `[This changed ${listSome(paths, 10)}.]\n${result.output}` };
}

/** Makes a call that runs code, and records its result alone. The next load removes whatever it wrote. */
export async function recordWithoutWrites(
  { session, run, workspace, call }: CallAtWork,
  make: () => Promise<ToolResult>,
): Promise<void> {
  const before = new Set(await leftovers(run, workspace));
  const result = await make();
  if (!workspace.checkout.exists) return void (await session.record(resultEvents(call, result)));

  const after = await leftovers(run, workspace);
  const hasWritten = after.some((path) => !before.has(path)) || (await differsFromLog(session, run, workspace));
  // Git can't tell whether the call has changed an ignored file that was there already.
  if (hasWritten || after.length > 0) await session.borrow();
  // What a check leaves behind is nothing that the agent meant to keep.
  const output = hasWritten && result.wrote ? `${DISCARDED}\n${result.output}` : result.output;
  await session.record(resultEvents(call, { ...result, output }));
}

/** What a workspace holds besides the run's files and packages, whether git ignores it or not. */
async function leftovers({ change }: BuiltinRun, { checkout, installation }: Workspace): Promise<string[]> {
  const own = [...installation.folders, ...change.files.map(({ path }) => path)];
  const untracked = (await checkout.untrackedPaths()).filter((path) => !own.some((kept) => isWithin(path, kept)));
  return [...untracked, ...installation.generatedPaths()];
}

async function differsFromLog(session: Session, run: BuiltinRun, workspace: Workspace): Promise<boolean> {
  const left = await captureUnlessRefused(session, run, workspace, "unknown");
  return left instanceof FileError || left.tree !== (await session.snapshot(run)).tree;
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
