import { UserFacingError } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import { git } from "../repository/git";
import { currentBranch } from "../repository/repository";
import type { Project } from "../store/projects";
import type { Connection } from "./connection";

/** The project for a folder or a URL. A server elsewhere knows a folder only by its remotes, and is never added to. */
export async function projectOf(
  connection: Connection,
  location: string,
  { forReview = false } = {},
): Promise<Project> {
  if (!connection.remote) return connection.request((api) => api.projects.add.mutate({ path: location, forReview }));
  const locations = isRemoteUrl(location) ? [location] : [location, ...(await remotesOf(location))];
  const project = await connection.request((api) => api.projects.find.query({ locations }));
  if (project) return project;
  const what = isRemoteUrl(location) ? location : `a remote of ${location}`;
  throw new UserFacingError(
    "not_found",
    `No project of ${connection.remote} is ${what}: ask an admin to add it in Settings.`,
  );
}

/** In a terminal, "here" is the branch that one is on. */
export async function targetOf(location: string): Promise<string | undefined> {
  return (isRemoteUrl(location) ? null : await currentBranch(location)) ?? undefined;
}

/** Origin first, and without the token that an address may hold. */
async function remotesOf(folder: string): Promise<string[]> {
  const names = (await git(folder, ["remote"])).split("\n").filter(Boolean);
  const ordered = names.toSorted((a, b) => Number(b === "origin") - Number(a === "origin")).slice(0, 10);
  const urls = await Promise.all(ordered.map((name) => git(folder, ["remote", "get-url", "--", name])));
  return urls.map((url) => url.replace(/(?<=^https?:\/\/)[^/]*@/i, ""));
}
