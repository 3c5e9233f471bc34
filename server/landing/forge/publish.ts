import { refuse } from "../../core/base/errors";
import type { PullDelivery } from "../../core/model/delivery";
import { inert, linkBack, replyMark } from "../../core/model/forge-text";
import { describePull, reportOf, statusOf, withReport, type Vouching } from "../../core/run/pull/description";
import type { RunState } from "../../core/run/state";
import { withSecretsHidden } from "../../findings/secrets";
import type { Clone } from "../../repository/clone";
import { ForgeError, type Forge, type NewPull, type Pull } from "./forge";
import { readTemplate } from "./template";

// What an approved change has written on the forge. A crash may come between any two requests, so each is safe to repeat.

/** The title and the description of a new pull request. */
export async function wordsOf(
  clone: Clone,
  run: RunState,
  { repository }: PullDelivery,
  message: string,
  vouching: Vouching,
): Promise<{ title: string; body: string }> {
  const template = await readTemplate(clone, vouching.verdict.base, repository.kind);
  const report = await withSecretsHidden(reportOf(run, vouching));
  return describePull(run, { message: await withSecretsHidden(message), template, report });
}

/** The branch is this run's alone, so any pull request from it is the one. */
export async function openOnce(forge: Forge, wanted: NewPull): Promise<Pull> {
  const known = await forge.findPull(wanted);
  if (known) return known;
  return forge.openPull(wanted).catch(async (error: unknown) => {
    // The answer may have been lost, or an earlier request have arrived in between.
    const made = await forge.findPull(wanted).catch(() => null);
    if (made) return made;
    throw error;
  });
}

/** Gives the reason if the commit gets no status, which is only allowed where the work comes from a fork. */
export async function vouch(
  forge: Forge,
  run: RunState,
  { pull, commit, vouching, link }: { pull: Pull; commit: string; vouching: Vouching; link: string | null },
): Promise<string | undefined> {
  const { fork, existing } = run.delivery?.pull ?? {};
  try {
    await forge.vouch(commit, { description: statusOf(run, vouching), url: link, fork: pull.fork });
    return undefined;
  } catch (error) {
    if (!(error instanceof ForgeError) || (error.fault !== "permission" && error.fault !== "not_found")) throw error;
    if (fork && !existing?.isReviewed) return error.message;
    throw new ForgeError(error.fault, `${pull.url} has no status from Holdpoint yet. ${error.message}`);
  }
}

export async function renewReport(forge: Forge, run: RunState, pull: Pull, vouching: Vouching): Promise<void> {
  const body = withReport(pull.body, await withSecretsHidden(reportOf(run, vouching)));
  if (body !== pull.body) await forge.setDescription(pull.number, body);
}

export async function postReplies(forge: Forge, { id, pull }: RunState): Promise<void> {
  if (!pull?.round?.replies.length) return;
  const [remarks, account] = await Promise.all([forge.remarks(pull.number), forge.account()]);
  for (const { to, text } of pull.round.replies) {
    const mark = replyMark(id, pull.round.seq, to);
    const remark = remarks.find((other) => other.id === to);
    // A remark that has been deleted since needs no reply.
    if (!remark || remarks.some((other) => other.author === account && other.text.includes(mark))) continue;
    // Gitea shows a reply apart from its comment, at whatever code has that line's number by now.
    const isApart = !remark.thread || forge.repository.kind === "gitea";
    const link = isApart && remark.url ? linkBack(remark.url) : "";
    await forge.reply(pull.number, remark, `${link}${inert(await withSecretsHidden(text))}\n\n${mark}`);
  }
}

export function requireOpen({ number, state }: Pull): void {
  if (state === "merged")
    refuse(
      `Pull request #${number} has been merged, so nothing can be added to it: cancel this, and follow the run up.`,
    );
  if (state === "closed") refuse(`Pull request #${number} has been closed: reopen it and resume, or cancel this.`);
}
