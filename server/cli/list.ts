import { databaseUrl, serverUrl, type Environment } from "../config/environment";
import { ensureDataFolder, readOwner, tryToOwn } from "../config/ownership";
import { summaryOf, type RunView } from "../core/views/view";
import { databaseFile, readViews } from "../store/sqlite-file";
import { printableJson } from "./check/printable";
import { formatList } from "./print-run";

const PAGE = 200;

export async function listRuns(env: Environment, json: boolean): Promise<void> {
  const views = (await readFromFile(env)) ?? (await askServer(env));
  console.log(json ? printableJson(views.map(summaryOf)) : formatList(views));
}

/**
 * Starting a server takes many times longer than the one query. This gives null where a server is needed: for a team,
 * and for a database that is missing, outdated or damaged, which the server creates, upgrades or explains.
 */
async function readFromFile(env: Environment): Promise<RunView[] | null> {
  if (serverUrl(env) || databaseUrl(env)) return null;
  const home = ensureDataFolder(env);
  // SQLite locks the file while its last reader closes it, which would fail a server that is just opening it.
  // So read only as the folder's owner, or beside an owner that has finished starting.
  const ownership = await tryToOwn(home);
  if (!ownership && !readOwner(home)) return null;
  try {
    return await readViews(databaseFile(home));
  } catch {
    return null;
  } finally {
    ownership?.release();
  }
}

async function askServer(env: Environment): Promise<RunView[]> {
  const { Connection } = await import("./connection");
  const connection = new Connection(env);
  const views: RunView[] = [];
  try {
    for (;;) {
      const page = await connection.request((api) => api.runs.list.query({ after: views.at(-1)?.id, limit: PAGE }));
      views.push(...page);
      if (page.length < PAGE) return views;
    }
  } finally {
    await connection.close();
  }
}
