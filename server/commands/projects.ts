import { existsSync } from "node:fs";
import { join } from "node:path";
import { refuse, UserFacingError } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import { Clone, projectFolder } from "../repository/clone";
import { git } from "../repository/git";
import { mainBranch, usualTarget } from "../repository/origin";
import { locateProject, sameRepository } from "../repository/remote-url";
import type { App } from "../runner/app";
import type { Database } from "../store/database";
import { readMended } from "../store/garbled";
import { searchHistory } from "../store/history";
import { ensureProject, getProject, listProjects, updateProject, type Project } from "../store/projects";
import { getView } from "../store/run-queries";

const RUNS_READ = 50;

/** The project that is this repository, by whichever of its URLs. */
export async function findProject({ store: { database } }: App, location: string): Promise<Project | undefined> {
  const projects = await listProjects(database);
  return (
    projects.find((project) => project.location === location) ??
    projects.find(
      (project) => [project.location, location].every(isRemoteUrl) && sameRepository(project.location, location),
    )
  );
}

/** With `forReview`, the branch that is checked out may be the one to review, and so is no target for the project. */
export async function addProject(app: App, path: string, forReview = false): Promise<Project> {
  const location = await locateProject(path);
  const known = isRemoteUrl(location) && (await findProject(app, location));
  if (known) return known;
  const { origin } = await app.clones.open(location);
  const target = (forReview ? await mainBranch(origin) : null) ?? (await usualTarget(origin));
  if (!target)
    throw new UserFacingError("environment", `${location} has no branch: create one with "git switch -c main".`);
  return ensureProject(app.store.database, location, target);
}

/** Follows a repository that has moved, to a folder or a URL. The project keeps its runs and its settings. */
export async function relocateProject(
  { store, config, clones }: App,
  projectId: string,
  path: string,
): Promise<Project> {
  const { database } = store;
  const project = await getProject(database, projectId);
  const location = await locateProject(path);
  if (location === project.location) return project;
  if ((await listProjects(database)).some((other) => other.location === location))
    refuse(`${location} is another project's already: to finish this one's runs, give it a copy of the repository.`);

  const clone = await clones.open(location);
  const earlier = join(projectFolder(config.home, project.location), "clone.git");
  // A history that was copied to another machine comes with no clone.
  const fetched = existsSync(earlier) ? await commitsIn(earlier, "--all") : [];
  const bases = await readMended(store, () => recentBases(database, projectId));
  const known = new Set([...fetched, ...bases]);
  const history = await historyOfTarget(clone, project.target);
  if (known.size > 0 && !history.some((commit) => known.has(commit)))
    refuse(`${location} has none of this project's commits: give the folder or URL that the repository moved to.`);
  // The bases of old runs may be on no branch any more.
  if (fetched.length > 0) await clone.inherit(earlier);
  return database.$transaction((transaction) => updateProject(transaction, projectId, () => ({ location })));
}

async function recentBases(database: Database, projectId: string): Promise<string[]> {
  const { rows } = await searchHistory(database, { project: projectId }, { limit: RUNS_READ });
  const views = await Promise.all(rows.map(({ id }) => getView(database, id)));
  return views.flatMap(({ base }) => base ?? []);
}

async function historyOfTarget(clone: Clone, target: string): Promise<string[]> {
  const branch = (await clone.origin.findBranch(target)) ? target : await usualTarget(clone.origin);
  return commitsIn(clone.gitDir, await clone.fetchTip(branch ?? target));
}

async function commitsIn(gitDir: string, revisions: string): Promise<string[]> {
  return (await git(gitDir, ["rev-list", revisions])).split("\n").filter(Boolean);
}
