import { existsSync } from "node:fs";
import { join } from "node:path";
import { Clone, projectFolder } from "../project/clone";
import { git } from "../project/git";
import { locateRepository } from "../project/repository";
import { refuse } from "../run/errors";
import { getProject, listProjects, updateProject, type Project } from "../store/projects";
import type { Harness } from "./harness";

/** Follows a repository that has moved. The project keeps its runs and its settings. */
export async function relocateProject({ database, pool }: Harness, projectId: string, path: string): Promise<Project> {
  const { home } = pool.machine;
  const [project, location] = [await getProject(database, projectId), await locateRepository(path)];
  if (location === project.location) return project;
  if ((await listProjects(database)).some((other) => other.location === location))
    refuse(`${location} is another project's already: to finish this one's runs, give it a copy of the repository.`);

  const earlier = join(projectFolder(home, project.location), "clone.git");
  if (existsSync(earlier)) {
    if (!(await sharesHistory(location, earlier)))
      refuse(`${location} has none of this project's commits: give the folder that the repository moved to.`);
    // The bases of old runs may be on no branch any more.
    await (await Clone.open(home, location)).inherit(earlier);
  }
  return database.$transaction((transaction) => updateProject(transaction, projectId, () => ({ location })));
}

async function sharesHistory(repository: string, clone: string): Promise<boolean> {
  const known = await git(clone, ["rev-list", "--all"]);
  if (!known) return true;
  const kinds = await git(repository, ["cat-file", "--batch-check=%(objecttype)"], { input: `${known}\n` });
  return kinds.split("\n").includes("commit");
}
