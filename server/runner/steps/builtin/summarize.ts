import { Room } from "../../../agents/builtin/context/room";
import { askModel } from "../../../agents/models/ask-model";
import { ownSecrets, withoutSecrets } from "../../../config/secrets";
import { UserFacingError } from "../../../core/base/errors";
import { replyText } from "../../../core/model/conversation";
import { isLockfile } from "../../../core/model/dependency-files";
import { contextSize, promptLimit } from "../../../core/run/builtin/context-budget";
import type { RunEvent } from "../../../core/run/events";
import type { BuiltinRun } from "../../../core/run/state";
import type { Session } from "../../session";
import { connect } from "./converse";

const MOST_TOKENS = 16_000;

const INSTRUCTIONS = `You write the body of a commit message, which a reviewer reads first.
Say what the diff changes and why, in a few plain sentences. Claim nothing that the diff doesn't show. Reply with that text alone.`;

/** It is asked once: if it fails, the agent's own summary serves. */
export async function summarize(session: Session, run: BuiltinRun): Promise<void> {
  await session.record([await summaryEvent(session, run)], { actor: "model" });
}

async function summaryEvent(session: Session, run: BuiltinRun): Promise<RunEvent> {
  const connection = connect(session, run, "summarize");
  if (connection instanceof UserFacingError)
    return { type: "summary.failed", message: connection.message, partial: false };
  const overCap = await session.services?.whyOverCap(connection);
  if (overCap) return { type: "summary.failed", message: overCap, partial: false };

  const { base, tree } = await session.snapshot(run);
  const paths = run.change.files.map(({ path }) => path).filter((path) => !isLockfile(path));
  const room = new Room(Math.min(MOST_TOKENS, promptLimit(contextSize(run.agent, connection))));
  const { home, env } = session.app.config;
  const diff = withoutSecrets(await session.clone.patch(base, tree, paths), ownSecrets(home, env));
  const text = [
    `## Goal\n${room.takeEnds(run.task.goal, room.tokens / 4)}`,
    `## The author's account\n${room.takeEnds(run.change.summary, room.tokens / 4)}`,
    `## Diff\n${room.takeEnds(diff)}`,
  ].join("\n\n");
  const outcome = await askModel(connection, {
    system: INSTRUCTIONS,
    messages: [{ role: "user", text }],
    tools: [],
    cacheKey: run.id,
    signal: session.signal,
    onText: session.announce,
  });
  if (outcome.type === "model.failed")
    return { type: "summary.failed", message: outcome.message, partial: outcome.partial };
  const { parts, truncated, usage, cost } = outcome;
  const summary = (!truncated && replyText(parts)) || run.change.summary;
  return { type: "summary.written", model: connection.name, summary, usage, cost };
}
