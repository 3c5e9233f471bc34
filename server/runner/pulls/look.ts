import { ownSecrets, withoutSecrets } from "../../config/secrets";
import { UserFacingError } from "../../core/base/errors";
import type { PullDelivery } from "../../core/model/delivery";
import type { RunEvent } from "../../core/run/events";
import { callForPerson, newConcerns } from "../../core/run/pull/concerns";
import { chosenConcerns, handOver, whyNoHandOver, type HandOver } from "../../core/run/pull/handing-over";
import { isBehind, recordSighting, standingOf, withoutFalseMarks, type Sighting } from "../../core/run/pull/seeing";
import type { RunPull, RunState } from "../../core/run/state";
import { ForgeError, type Forge, type Pull } from "../../landing/forge/forge";
import { Remote } from "../../landing/forge/remote";
import { rebaseChange } from "../../landing/rebase";
import { askGit } from "../../repository/git";
import type { AppendOptions } from "../../store/log";
import { getProject, type Project } from "../../store/projects";
import { tellOfUndo } from "../../store/undos";
import type { App } from "../app";

type Needs = Pick<App, "config" | "store" | "clones" | "forges" | "clock">;

const BY_HARNESS = { actor: "harness" } as const;

export interface Look {
  /** The `touchedAt` of the last whole look. While it holds, only the checks are read. Null asks for a whole look. */
  since: string | null;
  signal: AbortSignal;
}

/** Asks the forge about a run's pull request, records the news, and acts on it. It gives the `touchedAt` that the log is up to. */
export async function lookAtPull(app: Needs, run: RunState, look: Look): Promise<string | null> {
  const { database, log } = app.store;
  const { id, pull, delivery } = run;
  if (!pull || !delivery?.pull) return null;
  const project = await getProject(database, run.projectId);
  let seen: Sighting | null;
  try {
    seen = await sight(app, project, { run, pull, delivery: delivery.pull }, look);
  } catch (error) {
    if (!(error instanceof UserFacingError) || look.signal.aborted) throw error;
    const problem = error.message;
    await log.append(
      id,
      (latest) => (latest.pull?.problem === problem ? [] : [{ type: "pull.lost", problem }]),
      BY_HARNESS,
    );
    throw error;
  }
  if (!seen) return null;
  // The log hides them, and what it holds would otherwise differ from every sighting.
  const hidden = withoutSecrets(seen, ownSecrets(app.config.home, app.config.env));
  let isRecorded = false;
  const record = (latest: RunState): RunEvent[] => {
    // A look that was overtaken by another, or by a push of the run's own, would put old news over new.
    isRecorded = !latest.landing && latest.pull?.newsSeq === pull.newsSeq;
    return isRecorded ? recordSighting(latest, hidden) : [];
  };
  const after = await log.append(id, record, BY_HARNESS);
  // Also without news, so that a refresh makes up for a crash at this point.
  await tellOfUndo(log, after);
  const isWanted = project.settings.pullRequests?.handOver && !project.archived && !whyNoHandOver(after);
  if (isWanted && newConcerns(after).some(({ isTrusted }) => isTrusted)) {
    // If that fails, a person is called as if nobody had chosen this.
    await handToAgent(app, id, {}, BY_HARNESS).catch((error: unknown) => {
      if (!(error instanceof UserFacingError)) throw error;
    });
  }
  await log.append(id, callForPerson, BY_HARNESS);
  return isRecorded ? seen.touchedAt : null;
}

async function sight(
  app: Needs,
  project: Project,
  { run, pull, delivery }: { run: RunState; pull: RunPull; delivery: PullDelivery },
  { since, signal }: Look,
): Promise<Sighting | null> {
  const forge = await app.forges.open(delivery.repository);
  const { number, remarks, conflicts } = pull;
  if (since !== null && pull.touchedAt !== null && (await forge.touchedAt(number)) === since)
    return { standing: standingOf(pull), touchedAt: since, remarks, conflicts, checks: await forge.checks(pull) };
  const found = await forge.pull(number);
  if (isBehind(run, found, app.clock.now())) return null;
  const mayConflict = found.state === "open" && found.mayConflict && !pull.isReviewed;
  return {
    standing: standingOf(found),
    touchedAt: found.touchedAt,
    checks: await forge.checks(found),
    remarks: withoutFalseMarks(run.id, found.author, await forge.remarks(number)),
    conflicts: mayConflict ? await conflictsOf(app, project, delivery, found, signal) : [],
  };
}

async function conflictsOf(
  { clones }: Needs,
  { location }: Project,
  { upstream }: PullDelivery,
  { head, target }: Pull,
  signal: AbortSignal,
): Promise<string[]> {
  return clones.use(location, signal, async (use) => {
    const clone = await clones.open(location);
    const remote = await Remote.of(clone, upstream, "fetch", use.signal);
    const tip = await remote.fetchTip(target);
    await remote.fetch(head);
    return clone.remember(["conflicts", head, tip], async () => {
      const base = await askGit(clone.gitDir, ["merge-base", tip, head]);
      if (!base || base === tip) return [];
      const { conflicts } = await rebaseChange(clone, { base, tree: await clone.treeOf(head) }, tip);
      return [...new Set(conflicts.flatMap(({ paths }) => paths))];
    });
  });
}

/** Gives the chosen concerns to the agent, with the logs of the failed checks. */
export async function handToAgent(
  app: Needs,
  runId: string,
  asked: HandOver,
  options: AppendOptions,
): Promise<RunState> {
  const { log } = app.store;
  const run = await log.state(runId);
  const repository = run.delivery?.pull?.repository;
  const concerns = whyNoHandOver(run) ? [] : chosenConcerns(run, asked);
  const logs = new Map<string, string | null>();
  for (const concern of concerns) {
    if (concern.kind !== "check" || !repository) continue;
    logs.set(concern.check.id, await readLog(await app.forges.open(repository), concern.check));
  }
  // Only those whose logs have been read, should more have come meanwhile.
  return log.append(
    runId,
    (latest) => handOver(latest, { ...asked, keys: concerns.map(({ key }) => key) }, logs),
    options,
  );
}

/** A log that has expired, or that the token may not read, must not keep the rest from the agent. */
function readLog(forge: Forge, check: Parameters<Forge["log"]>[0]): Promise<string | null> {
  return forge.log(check).catch((error: unknown) => {
    if (error instanceof ForgeError && (error.fault === "permission" || error.fault === "not_found")) return null;
    throw error;
  });
}
