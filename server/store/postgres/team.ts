import { requireDatabaseUrl, type Environment } from "../../config/environment";
import { ownSecrets } from "../../config/secrets";
import { Channel } from "./channel";
import { openTeamDatabase, queryPromptly, type TeamDatabase } from "./database";
import { sealPlainKeys, sealPlainServers, SharedSettings, type MachineSettings } from "./settings";
import { SharedLog } from "./shared-log";

/** One process's connections to what a team shares. */
export interface Team {
  database: TeamDatabase;
  log: SharedLog;
  channel: Channel;
  settings: SharedSettings;
  /** Whether the database answers, and its notifications arrive. */
  isReady(): Promise<boolean>;
  close(): Promise<void>;
}

interface Joining {
  name: string;
  /** By which other processes can reach this one. */
  address?: string;
  live?: boolean;
  machine?: MachineSettings;
}

export async function joinTeam(
  home: string,
  env: Environment,
  { name, address, live = false, machine = {} }: Joining,
): Promise<Team> {
  const database = await openTeamDatabase(requireDatabaseUrl(env), name, env);
  const channel = new Channel(database.pool, { live }, address);
  const log = new SharedLog(database, () => ownSecrets(home, env));
  const settings = new SharedSettings(database, home, env, machine);
  log.hear(channel);
  settings.hear(channel);
  await channel.open();
  try {
    await sealPlainKeys(database, env);
    await sealPlainServers(database);
    await settings.refresh();
  } catch (error) {
    await channel.close();
    await database.close();
    throw error;
  }
  await log.refreshProjections();
  return {
    database,
    log,
    channel,
    settings,
    isReady: () =>
      queryPromptly(database.pool, "SELECT 1").then(
        () => channel.isListening,
        () => false,
      ),
    async close() {
      await channel.close();
      await settings.close();
      await database.close();
    },
  };
}
