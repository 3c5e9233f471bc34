import { existsSync } from "node:fs";
import { requireDatabaseUrl, type Environment } from "../config/environment";
import { ensureDataFolder, tryToOwn } from "../config/ownership";
import { readKeys, readSettings } from "../config/stored-settings";
import { refuse, UserFacingError } from "../core/base/errors";
import { count } from "../core/base/text";
import { openDatabase } from "../store/database";
import { copyHistory } from "../store/postgres/copy";
import { openTeamDatabase } from "../store/postgres/database";
import { databaseFile } from "../store/sqlite-file";
import { printableJson } from "./check/printable";

/** `holdpoint db copy`. The data folder's history stays as it is, and can be used again without the variable. */
export async function copyDatabase(env: Environment, json: boolean): Promise<void> {
  const url = requireDatabaseUrl(env);
  const home = ensureDataFolder(env);
  if (!existsSync(databaseFile(home)))
    throw new UserFacingError("environment", `${home} has no history: set HOLDPOINT_HOME to the data folder to copy.`);
  const ownership = (await tryToOwn(home)) ?? refuse(`Holdpoint is at work in ${home}: stop it, and copy again.`);
  try {
    const from = await openDatabase(home);
    const to = await openTeamDatabase(url, "holdpoint db copy", env);
    const saved = { settings: readSettings(home), keys: readKeys(home) };
    const copied = await copyHistory(from, saved, to, env).finally(() => Promise.all([from.$disconnect(), to.close()]));
    const { projects, runs, events, blobs } = copied;
    console.log(
      json
        ? printableJson(copied)
        : `Copied ${count(projects, "project")}, ${count(runs, "run")}, ${count(events, "event")} and ${count(blobs, "stored file")}.`,
    );
  } finally {
    ownership.release();
  }
}
