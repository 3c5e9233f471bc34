import { showSections } from "../../agents/sections";
import { Room } from "../../agents/builtin/context/room";
import { ownSecrets, withoutSecrets } from "../../config/secrets";
import { UserFacingError } from "../../core/base/errors";
import { replyText } from "../../core/model/conversation";
import { isLockfile } from "../../core/model/dependency-files";
import { estimateTokens, promptLimit } from "../../core/run/builtin/context-budget";
import { splitMessage } from "../../core/run/commit-message";
import type { RunEvent } from "../../core/run/events";
import type { AgentRun } from "../../core/run/state";
import type { Session } from "../session";
import { askInTime, modelFor, whyNotPay } from "./model";

const MOST_TOKENS = 30_000;

const INSTRUCTIONS = `You write the commit message for a diff: a subject line of at most 72 characters, in the style of the repository's recent ones, then an empty line, then a few plain sentences on what the diff changes and why.
Describe the whole diff and nothing else. The goal and the author's account may speak of work that has since been dropped, or only of the latest fix. Reply with the message alone.`;

/** It is asked once: if it fails, the agent's own account serves. */
export async function summarize(session: Session, run: AgentRun): Promise<void> {
  await session.record([await summaryEvent(session, run)], { actor: "model" });
}

async function summaryEvent(session: Session, run: AgentRun): Promise<RunEvent> {
  const failed = (message: string, partial = false): RunEvent => ({ type: "summary.failed", message, partial });
  const model = await modelFor(session, run, "summarize");
  if (model instanceof UserFacingError) return failed(model.message);
  const unpaid = await whyNotPay(session, run, model);
  if (unpaid) return failed(unpaid);

  const { base, tree } = await session.snapshot(run);
  const { files, summary, subject } = run.change;
  const paths = files.map(({ path }) => path).filter((path) => !isLockfile(path));
  const room = new Room(Math.min(MOST_TOKENS, promptLimit(model.contextTokens) - estimateTokens(INSTRUCTIONS)));
  const { home, env } = session.app.config;
  // An answer on a pull request is a commit of its own, which holds only what the round has changed.
  const head = run.pull?.round?.head;
  if (head) await session.clone.fetch(head, session.signal);
  const diff = withoutSecrets(await session.clone.patch(head ?? base, tree, paths), ownSecrets(home, env));
  const changed = head ? await session.clone.changedFiles(head, tree) : files;
  const stats = changed.map(({ path, added, removed }) => `${path} +${added} -${removed}`);
  const text = showSections([
    ["Recent subjects", room.takeEnds(run.convention?.examples?.join("\n") ?? "")],
    ["Goal", room.takeEnds(run.task.goal, room.tokens / 6)],
    ["The author's account", room.takeEnds(summary, room.tokens / 6)],
    ["Files", room.takeEnds(stats.join("\n"), room.tokens / 6)],
    ["Diff", room.takeEnds(diff)],
  ]).join("\n\n");
  await session.record([{ type: "summary.requested" }]);
  const outcome = await askInTime(session, run, model, {
    system: INSTRUCTIONS,
    messages: [{ role: "user", text }],
    tools: [],
    promptTokens: estimateTokens(INSTRUCTIONS + text),
  });
  if (outcome.type === "model.failed") return failed(outcome.message, outcome.partial);
  const { parts, truncated, usage, cost } = outcome;
  const written = truncated ? "" : replyText(parts);
  const message = written ? splitMessage(written) : { summary, subject: subject ?? undefined };
  return { type: "summary.written", model: model.connection.name, ...message, usage, cost };
}
