import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { z } from "zod";
import type { Environment } from "../../config/environment";
import { applyChange, replaceSaved, Saved, type SavedChange, type Settings } from "../../config/stored-settings";
import type { TeamTransaction } from "../database";
import { notify, type Channel } from "./channel";
import type { TeamDatabase } from "./database";
import { seal, unsealKeys } from "./sealed-keys";
import { hasPlainServers } from "./sealed-servers";

const SAVED = "saved";
const KEYS = "keys";
const NOTHING: Saved = { settings: {}, keys: {} };

/** These settings are not shared: each worker sets how much work its own machine takes. */
export type MachineSettings = Partial<Pick<Settings, "parallelRuns" | "parallelChecks">>;

/** Gives the row that is there, if one is, and locks it either way. */
async function ensureSetting(transaction: TeamTransaction, name: string, initial: unknown): Promise<unknown> {
  const create = { name, value: JSON.stringify(initial) };
  return JSON.parse((await transaction.setting.upsert({ where: { name }, create, update: { name } })).value);
}

export async function changeSaved(
  transaction: TeamTransaction,
  env: Environment,
  change: (saved: Saved) => Saved,
): Promise<void> {
  await ensureSetting(transaction, SAVED, NOTHING);
  const { settings, keys } = change(await readSaved(transaction, env));
  const shared = { ...settings, parallelRuns: undefined, parallelChecks: undefined };
  const value = JSON.stringify({ ...NOTHING, settings: shared });
  await transaction.setting.update({ where: { name: SAVED }, data: { value } });
  await transaction.setting.deleteMany({ where: { name: KEYS } });
  // A team that has all its keys in variables needs no secret.
  if (Object.values(keys).some(Boolean))
    await transaction.setting.create({ data: { name: KEYS, value: await seal(env, keys) } });
  await notify(transaction, { kind: "settings" });
}

/** `keys` are those that are not encrypted yet. */
async function readRows(database: TeamTransaction): Promise<Saved & { sealed: string | undefined }> {
  const rows = await database.setting.findMany({ where: { name: { in: [SAVED, KEYS] } } });
  const [saved, sealed] = [SAVED, KEYS].map((wanted) => rows.find(({ name }) => name === wanted)?.value);
  return { ...(saved ? Saved.parse(JSON.parse(saved)) : NOTHING), sealed };
}

export async function readSaved(database: TeamTransaction, env: Environment): Promise<Saved> {
  const { settings, keys, sealed } = await readRows(database);
  return { settings, keys: sealed ? await unsealKeys(env, sealed) : keys };
}

/** Encrypts the keys that an earlier version stored. A migration in SQL can't, since it must not see the secret. */
export async function sealPlainKeys(database: TeamDatabase, env: Environment): Promise<void> {
  if (Object.keys((await readRows(database)).keys).length === 0) return;
  await database.$transaction((transaction) => changeSaved(transaction, env, (saved) => saved));
  // Otherwise the old row would stay in the table's file.
  await database.pool.query('VACUUM FULL "Setting"');
}

/** The same for MCP servers. It reads every project, so a process with the wrong secret is refused as it starts. */
export async function sealPlainServers(database: TeamDatabase): Promise<void> {
  await database.project.findMany();
  const stored = await database.$queryRaw<{ id: string; settings: string }[]>`SELECT id, settings FROM "Project"`;
  const plain = stored.filter(({ settings }) => hasPlainServers(settings));
  // A project that has been saved meanwhile no longer matches, and is encrypted already.
  for (const where of plain) await database.project.updateMany({ where, data: { settings: where.settings } });
  if (plain.length > 0) await database.pool.query('VACUUM FULL "Project"');
}

/** The same for every web process, so that a session holds on all of them. */
export async function sessionSecret(database: TeamDatabase): Promise<string> {
  return z.string().parse(await ensureSetting(database, "session secret", randomBytes(32).toString("base64url")));
}

/** Keeps what this process reads as its settings in step with the database. */
export class SharedSettings {
  /** Refreshes run one at a time, so that an older answer can't overwrite a newer one. */
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly database: TeamDatabase,
    private readonly home: string,
    private readonly env: Environment,
    private readonly ofMachine: MachineSettings,
  ) {}

  hear(channel: Channel): void {
    const refresh = (): void => {
      this.refresh().catch(console.error);
    };
    channel.on("message", ({ kind }) => kind === "settings" && refresh()).on("back", refresh);
  }

  refresh(): Promise<void> {
    return this.oneAtATime(async () => {
      const { settings, keys } = await readSaved(this.database, this.env);
      replaceSaved(this.home, { settings: { ...settings, ...this.ofMachine }, keys });
    });
  }

  async save(change: SavedChange): Promise<void> {
    await this.database.$transaction((transaction) =>
      changeSaved(transaction, this.env, (saved) => applyChange(saved, change)),
    );
    await this.refresh();
  }

  close(): Promise<void> {
    return this.oneAtATime(() => replaceSaved(this.home, null));
  }
}
