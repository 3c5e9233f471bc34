import { isDeepStrictEqual } from "node:util";
import { composeBriefing, composeRules } from "../../../agents/builtin/context/briefing";
import { carriedOver, describeSince } from "../../../agents/following";
import { composeOpening, type Opening, type Sources } from "../../../agents/builtin/context/opening";
import { SYSTEM, turnOf } from "../../../agents/builtin/context/prompt";
import { readRules } from "../../../agents/builtin/rules/instructions";
import { hasSummarizer } from "../../../config/model-connection";
import { UserFacingError } from "../../../core/base/errors";
import type { Route } from "../../../core/model/conversation";
import { USUAL_CONTEXT } from "../../../core/run/builtin/context-budget";
import type { RunEvent } from "../../../core/run/events";
import { isBuiltin, type BuiltinRun } from "../../../core/run/state";
import type { Session } from "../../session";
import { modelFor } from "../model";
import { asidesOf, diffOfRun } from "../other-runs";

// What Holdpoint itself says in the conversation.

export async function sourcesFor(session: Session, run: BuiltinRun, route: Route): Promise<Sources> {
  const { base, tree } = await session.snapshot(run);
  // A model that can't be had is reported when it is asked.
  const model = await modelFor(session, run, route);
  const contextTokens = model instanceof UserFacingError ? USUAL_CONTEXT : model.contextTokens;
  return { clone: session.clone, base, tree, contextTokens };
}

/** Gives the run as it is afterwards, with any note that has arrived meanwhile. */
export async function recordAsAgent(session: Session, event: RunEvent): Promise<BuiltinRun> {
  const run = await session.record([event]);
  if (!isBuiltin(run)) throw new Error(`Run ${run.id} is not the built-in agent's.`);
  return run;
}

/** Tells the agent what the phase asks of it: in the open conversation, or in a new one. */
export async function brief(session: Session, before: BuiltinRun, route: Route): Promise<void> {
  const { home, env } = session.app.config;
  const run = await withListedTools(session, before);
  const { conversation } = run.agent;
  const sources = await sourcesFor(session, run, route);
  const routing = { route, summarize: hasSummarizer(home, env, run.task) || undefined };
  if (conversation) {
    const text = await composeBriefing(run, conversation, sources, await asidesOf(session, run));
    const system = conversation.system === SYSTEM ? undefined : SYSTEM;
    await session.record([{ type: "conversation.continued", ...routing, turn: turnOf(run), text, system }]);
    return;
  }
  const opened: RunEvent = { type: "conversation.opened", ...routing, ...(await openingOf(session, run, sources)) };
  // If a note has arrived meanwhile, the prompt lacks it. Then nothing is recorded, and the step is taken again.
  await session.decide((latest) => (latest.work.notes.length === run.work.notes.length ? [opened] : []));
}

async function openingOf(session: Session, run: BuiltinRun, sources: Sources): Promise<Opening> {
  const { follows, question } = run.source;
  const followed = follows && run.work.steps === 0 ? await session.services?.readRun(follows) : null;
  if (!followed) return composeOpening(run, sources);
  const earlier = carriedOver(followed);
  const since = describeSince(followed, {
    isQuestion: question,
    remembers: isBuiltin(followed),
    diff: question ? "" : await diffOfRun(session, followed),
  });
  // Messages that are carried over say all that the background does.
  const background = earlier.messages.length > 0 ? "" : earlier.background;
  const opening = await composeOpening({ ...run, agent: { ...run.agent, background } }, sources, {
    earlier: earlier.messages,
    since: [since, ...(await asidesOf(session, followed))].join("\n\n"),
  });
  return { ...opening, earlier };
}

/** The list changes only if the project's servers have, since a change costs the provider's cache. */
async function withListedTools(session: Session, run: BuiltinRun): Promise<BuiltinRun> {
  const listed = await session.services?.servers.list(session.signal);
  return !listed || isDeepStrictEqual(listed, run.agent.mcp)
    ? run
    : recordAsAgent(session, { type: "mcp.listed", ...listed });
}

export async function showRules(session: Session, run: BuiltinRun, folders: string[]): Promise<void> {
  const { base } = await session.snapshot(run);
  const rules = await Promise.all(
    folders.map(async (folder) => ({ folder, text: (await readRules(session.clone, base, folder)) ?? "" })),
  );
  await session.record([{ type: "rules.shown", folders, text: composeRules(run, rules) }]);
}
