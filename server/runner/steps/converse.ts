import { setTimeout as sleep } from "node:timers/promises";
import { openingPrompt } from "../../agent/context/prompt";
import { askModel } from "../../agent/models/ask-model";
import { exampleReply } from "../../agent/models/example-script";
import { toolsFor } from "../../agent/tools/catalog";
import { SCRIPTED_MODEL, type Route } from "../../run/conversation";
import { isLockfile } from "../../run/dependency-files";
import { UserFacingError } from "../../run/errors";
import type { RunState } from "../../run/state";
import { resolveModel, type ModelConnection } from "../../settings/model-connection";
import type { Session } from "../session";

/** The example's script would otherwise be over before a person could follow it. */
const SCRIPTED_PAUSE_MS = 400;

export async function openConversation(session: Session, run: RunState, route: Route): Promise<void> {
  const { base, tree } = await session.snapshot(run);
  const paths = run.files.map(({ path }) => path).filter((path) => !isLockfile(path));
  const diff = paths.length > 0 ? await session.clone.patch(base, tree, paths) : "";
  // Decided on the latest state, so that a note which has just arrived is in the prompt.
  await session.decide((latest) => [{ type: "conversation.opened", route, ...openingPrompt(latest, diff) }]);
}

export async function requestReply(session: Session, run: RunState, delayMs: number): Promise<void> {
  const { signal } = session;
  if (run.task.model === SCRIPTED_MODEL) {
    const asked = await session.record([{ type: "model.requested", model: SCRIPTED_MODEL }]);
    await sleep(SCRIPTED_PAUSE_MS, undefined, { signal });
    await session.record([exampleReply(asked)], { actor: "model" });
    return;
  }
  if (delayMs > 0) await sleep(delayMs, undefined, { signal });

  let connection: ModelConnection;
  try {
    const { home, env } = session.harness.pool.machine;
    connection = resolveModel(home, env, run.conversation?.route ?? "generate", run.task);
  } catch (error) {
    if (!(error instanceof UserFacingError)) throw error;
    await session.record([{ type: "run.blocked", reason: "provider", message: error.message }]);
    return;
  }

  const { conversation } = await session.record([{ type: "model.requested", model: connection.name }]);
  if (!conversation) throw new Error(`Run ${run.id} has no open conversation.`);
  const outcome = await askModel(connection, {
    system: conversation.system,
    messages: conversation.messages,
    tools: toolsFor(run.phase).map(({ definition }) => definition),
    cacheKey: run.id,
    signal,
    onText: session.announce,
  });
  await session.record([outcome], { actor: "model" });
}
