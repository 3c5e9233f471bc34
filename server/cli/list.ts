import { databaseUrl, serverUrl, type Environment } from "../config/environment";
import { ensureDataFolder, readOwner, tryToOwn } from "../config/ownership";
import { firstLine } from "../core/base/text";
import { summaryOf, type RunView } from "../core/views/view";
import { databaseFile, readListing, type Listing } from "../store/sqlite-file";
import { printable, printableJson } from "./check/printable";
import { label } from "./print-run";

const PAGE = 200;

export async function listRuns(env: Environment, json: boolean): Promise<void> {
  const listing = (await readFromFile(env)) ?? (await askServer(env));
  console.log(json ? printableJson(listing.views.map(summaryOf)) : formatList(listing));
}

/** It names the projects only if there is more than one. */
export function formatList({ views, projects }: Listing): string {
  if (views.length === 0) return 'There are no runs yet. Start one with "holdpoint run".';
  const names = new Map(projects.map(({ id, name }) => [id, printable(name)]));
  const width = Math.max("PROJECT".length, ...[...names.values()].map(({ length }) => length));
  const row = (id: string, status: string, created: string, project: string, goal: string): string =>
    [
      id.padEnd(10),
      status.padEnd(16),
      created.padEnd(16),
      ...(names.size > 1 ? [project.padEnd(width)] : []),
      goal,
    ].join("  ");
  const minute = (time: number): string => new Date(time).toLocaleString("sv-SE").slice(0, 16);
  const rows = views.map((view) =>
    row(
      view.id,
      view.undone ? "undone" : view.feedback ? "sent_back" : view.status,
      minute(view.createdAt),
      names.get(view.projectId) ?? "",
      printable(firstLine(label(view), 60)),
    ),
  );
  return [row("RUN", "STATUS", "CREATED", "PROJECT", "GOAL"), ...rows].join("\n");
}

/**
 * Starting a server takes many times longer than the one query. This gives null where a server is needed: for a team,
 * and for a database that is missing, outdated or damaged, which the server creates, upgrades or explains.
 */
async function readFromFile(env: Environment): Promise<Listing | null> {
  if (serverUrl(env) || databaseUrl(env)) return null;
  const home = ensureDataFolder(env);
  // SQLite locks the file while its last reader closes it, which would fail a server that is just opening it.
  // So read only as the folder's owner, or beside an owner that has finished starting.
  const ownership = await tryToOwn(home);
  if (!ownership && !readOwner(home)) return null;
  try {
    return await readListing(databaseFile(home));
  } catch {
    return null;
  } finally {
    ownership?.release();
  }
}

async function askServer(env: Environment): Promise<Listing> {
  const { Connection } = await import("./connection");
  const connection = new Connection(env);
  const views: RunView[] = [];
  try {
    for (;;) {
      const page = await connection.request((api) => api.runs.list.query({ after: views.at(-1)?.id, limit: PAGE }));
      views.push(...page);
      if (page.length < PAGE) return { views, projects: await connection.request((api) => api.projects.list.query()) };
    }
  } finally {
    await connection.close();
  }
}
