import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { databaseUrl, serverUrl, type Environment } from "../config/environment";
import { ensureDataFolder, readOwner, tryToOwn } from "../config/ownership";
import { UserFacingError } from "../core/base/errors";
import { count } from "../core/base/text";
import { backUp } from "../storage/backup";
import { databaseFile } from "../store/sqlite-file";
import { printable, printableJson } from "./check/printable";

const START_MS = 30_000;

/** `holdpoint backup DIR`. It upgrades nothing, so it can back up what an earlier version stored. */
export async function runBackup(folder: string, env: Environment, json: boolean): Promise<void> {
  const refuse = (message: string): never => {
    throw new UserFacingError("environment", message);
  };
  if (!folder.trim()) throw new UserFacingError("usage", "The folder is empty: name where the back-up is to go.");
  if (databaseUrl(env)) refuse("A team's data is in PostgreSQL: back it up with pg_dump, and keep HOLDPOINT_SECRET.");
  if (serverUrl(env))
    refuse("HOLDPOINT_URL names a server whose data is not here: back up on its machine, or unset it for this one's.");
  const home = ensureDataFolder(env);
  if (!existsSync(databaseFile(home)))
    refuse(`${home} has no history: set HOLDPOINT_HOME to the data folder to back up.`);

  // As for `list`: read only as the folder's owner, or beside an owner that has finished starting.
  let ownership = await tryToOwn(home);
  for (const deadline = Date.now() + START_MS; !ownership && !readOwner(home); ownership = await tryToOwn(home)) {
    if (Date.now() > deadline) refuse(`Another process holds ${home} and has not finished starting: try again.`);
    await sleep(100);
  }
  const made = await backUp(home, folder).finally(() => ownership?.release());
  const what = `${count(made.projects, "project")} and ${count(made.runs, "run")}`;
  console.log(
    json
      ? printableJson(made)
      : printable(
          `Backed up ${what}, with your settings and keys. To use the copy, set HOLDPOINT_HOME to ${made.folder}`,
        ),
  );
}
