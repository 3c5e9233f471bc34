import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { z } from "zod";
import { applyChange, replaceSaved, Saved, type SavedChange, type Settings } from "../../config/stored-settings";
import type { TeamTransaction } from "../database";
import { notify, type Channel } from "./channel";
import type { TeamDatabase } from "./database";

const SAVED = "saved";
const NOTHING: Saved = { settings: {}, keys: {} };

/** These settings are not shared: each worker sets how much work its own machine takes. */
export type MachineSettings = Partial<Pick<Settings, "parallelRuns" | "parallelChecks">>;

/** Gives the row that is there, if one is, and locks it either way. */
async function ensureSetting(transaction: TeamTransaction, name: string, initial: unknown): Promise<unknown> {
  const create = { name, value: JSON.stringify(initial) };
  return JSON.parse((await transaction.setting.upsert({ where: { name }, create, update: { name } })).value);
}

export async function changeSaved(transaction: TeamTransaction, change: (saved: Saved) => Saved): Promise<void> {
  const { settings, keys } = change(Saved.parse(await ensureSetting(transaction, SAVED, NOTHING)));
  const value = JSON.stringify({ settings: { ...settings, parallelRuns: undefined, parallelChecks: undefined }, keys });
  await transaction.setting.update({ where: { name: SAVED }, data: { value } });
  await notify(transaction, { kind: "settings" });
}

export async function readSaved(database: TeamTransaction): Promise<Saved> {
  const row = await database.setting.findUnique({ where: { name: SAVED } });
  return row ? Saved.parse(JSON.parse(row.value)) : NOTHING;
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
      const { settings, keys } = await readSaved(this.database);
      replaceSaved(this.home, { settings: { ...settings, ...this.ofMachine }, keys });
    });
  }

  async save(change: SavedChange): Promise<void> {
    await this.database.$transaction((transaction) => changeSaved(transaction, (saved) => applyChange(saved, change)));
    await this.refresh();
  }

  close(): Promise<void> {
    return this.oneAtATime(() => replaceSaved(this.home, null));
  }
}
