import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import type { ForgeRepository } from "../core/model/forge";
import { hasEnded } from "../core/run/state";
import type { Forge, Issue, IssueLine } from "../landing/forge/forge";
import { forgeOf } from "../landing/forge/locate";
import { Recent } from "../landing/forge/recent";
import { numberIn } from "../landing/forge/sites";
import type { App } from "../runner/app";
import { listProjects, type Project } from "../store/projects";
import { rowsFromIssues } from "../store/run-queries";

const LIST_LASTS_MS = 60_000;
/** A browser has few connections to one server, so a slow forge must not keep one for long. */
const HOME_PATIENCE_MS = 3000;

const NO_ISSUE = "Give the address of an issue's page, or its number.";

/** The address of its page, or its number. */
export const IssueName = z.union([z.string().trim().min(1, NO_ISSUE).max(2000, NO_ISSUE), z.int()], NO_ISSUE);
export type IssueName = z.infer<typeof IssueName>;

export async function repositoryOf({ config, clones }: App, project: Project): Promise<ForgeRepository> {
  return forgeOf(config, await clones.open(project.location), project.target, project.settings.pullRequests);
}

/** Only the number is taken from a link, so no other host is ever asked. */
export async function readIssue(app: App, project: Project, name: IssueName): Promise<{ forge: Forge; issue: Issue }> {
  const repository = await repositoryOf(app, project);
  const number = Number(/^#?(\d{1,9})$/.exec(String(name))?.[1]) || numberIn(String(name), repository, "issue");
  if (!number)
    throw new UserFacingError(
      "usage",
      numberIn(String(name), repository, "pull")
        ? 'That is a pull request: to put it through the gate, use "Review a branch" or "holdpoint review".'
        : `That is no issue of ${repository.url}/${repository.path}: give the address of its page, or its number.`,
    );
  const forge = await app.forges.open(repository);
  return { forge, issue: await forge.issue(number) };
}

/** By an issue's number: the latest run that is open for it, or whose change is in review or has landed. */
export async function runsOfIssues({ store }: App, projectId: string): Promise<Map<number, string>> {
  const standing = (await rowsFromIssues(store.database, projectId)).filter(
    ({ status, commit, pullRequest, undone }) =>
      !hasEnded(status) || (commit !== null && pullRequest?.state !== "closed" && !undone),
  );
  return new Map(standing.map(({ id, issue = "" }) => [Number(/\d+$/.exec(issue)?.[0]), id]));
}

export interface IssueList {
  issues: IssueLine[];
  /** Why they could not be listed. */
  problem: string | null;
}

function asProblem(error: unknown): IssueList {
  if (error instanceof UserFacingError) return { issues: [], problem: error.message };
  throw error;
}

/** A client lasts as long as its token, so a new token never gets the answers of the old. */
const lists = new WeakMap<Forge, Recent<IssueList>>();

/** All who ask within a minute share one answer, or one fault. */
export async function openIssues(app: App, project: Project, label = ""): Promise<IssueList> {
  const ask = (forge: Forge): Promise<IssueList> =>
    forge.openIssues(label || undefined).then((issues) => ({ issues, problem: null }), asProblem);
  try {
    const forge = await app.forges.open(await repositoryOf(app, project));
    const recent = lists.get(forge) ?? new Recent<IssueList>(app.clock, LIST_LASTS_MS);
    lists.set(forge, recent);
    return await recent.get(label, () => ask(forge));
  } catch (error) {
    return asProblem(error);
  }
}

export interface WaitingIssues extends IssueList {
  projectId: string;
  /** The forge has been asked, and has yet to answer. */
  isLate?: true;
}

/** For each project with a label: the open issues that have it, and no run. */
export async function waitingIssues(app: App): Promise<WaitingIssues[]> {
  const waitingIn = async (project: Project): Promise<WaitingIssues> => {
    const projectId = project.id;
    const list = await Promise.race([
      openIssues(app, project, project.settings.pullRequests?.label),
      sleep(HOME_PATIENCE_MS, null, { ref: false }),
    ]);
    if (!list) return { projectId, issues: [], problem: "Its forge has not answered yet.", isLate: true };
    const taken = list.issues.length > 0 ? await runsOfIssues(app, projectId) : null;
    return { ...list, projectId, issues: list.issues.filter(({ number }) => !taken?.has(number)) };
  };
  const projects = await listProjects(app.store.database);
  return Promise.all(
    projects.filter(({ archived, settings }) => !archived && settings.pullRequests?.label).map(waitingIn),
  );
}
