import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { keepEnds } from "../core/base/text";
import type { DatabaseNeed, Schema } from "../core/model/services";
import { removeFolder } from "../workspace/remove-folder";
import { optionsFor } from "./command-options";
import { mainSchemaOf, type ServiceContext } from "./context";
import { UnreadableSchema } from "./drizzle-kit";
import { readHistory } from "./history";
import { findPostgres } from "./installed-servers";
import type { JobResult } from "./job-result";
import { JobCrashed, runJob } from "./launch";
import type { History, MigrateJob, Stored } from "./protocol";
import { targetOf } from "./target";
import { inputsOfScript, withAllTheyName } from "./template-inputs";
import { storedOnce } from "./template-store";

const SCRIPT_TIMEOUT_MS = 5 * 60_000;

/** A stopped database, of which each command gets a copy. */
export interface Template {
  /** After a failure, it has what came before that. Null if there is no database at all. */
  stored: Stored | null;
  failure: JobResult["failure"];
  /** How it came by its tables. */
  madeBy: { migrations: number } | "schema" | "script" | null;
}

type Identity = Pick<DatabaseNeed, "kind" | "user" | "name" | "schema">;

/** The project's database as the snapshot's tree would have it. It is made once for each set of migrations. */
export async function templateOf(context: ServiceContext, need: DatabaseNeed): Promise<Template> {
  const schema = await mainSchemaOf(context);
  const history = schema && (await readHistory(context, schema));
  let empty: Stored | null = null;
  try {
    empty = await emptyDatabase(context, need);
    if (history?.migrations.length) return await migrated(context, empty, history);
    if (schema && history) return await pushed(context, empty, schema, history);
    if (need.migrate) return await scripted(context, empty, need.migrate);
    return { stored: empty, failure: null, madeBy: null };
  } catch (error) {
    // Checks that need no database can still run. This is not stored, since its cause may pass.
    if (!(error instanceof JobCrashed || error instanceof UnreadableSchema || error instanceof ScriptFailed))
      throw error;
    return { stored: empty, failure: { migration: null, message: error.message }, madeBy: null };
  }
}

export async function emptyDatabase(context: ServiceContext, { kind, user, name, schema }: Identity): Promise<Stored> {
  const { machine } = context.workspace;
  const installed = kind === "postgresql" ? findPostgres(machine) : null;
  const stored = (folder: string, postgres: Stored["postgres"]): Stored => ({
    kind,
    user,
    name,
    schema,
    postgres,
    folder,
    empty: folder,
  });
  const { folder, isEmbedded } = await storedOnce(context, ["empty", kind, user, name, installed], async (draft) => {
    const create = (postgres: Stored["postgres"]): Promise<JobResult> =>
      runJob(machine, { job: "create", stored: stored(draft, postgres) }, context.signal);
    try {
      await create(installed);
      return { failure: null };
    } catch (error) {
      // The machine's server may not start in a sandbox: it needs a locale, and for root a user namespace.
      if (!installed || !(error instanceof JobCrashed)) throw error;
      await removeFolder(join(draft, "data"));
      await create(null);
      return { failure: null, isEmbedded: true };
    }
  });
  return stored(folder, isEmbedded ? null : installed);
}

export async function migrated(
  context: ServiceContext,
  empty: Stored,
  history: History,
): Promise<Template & { stored: Stored }> {
  const migrations = history.migrations.map(({ name, sql, when }) => ({ name, sql, when }));
  const job = { history: { tool: history.tool, ledger: history.ledger, splits: history.splits, migrations } };
  const made = await byJob(context, empty, [job], () => Promise.resolve(job));
  return { ...made, madeBy: { migrations: migrations.length } };
}

/** For a project that keeps no migrations. */
async function pushed(context: ServiceContext, empty: Stored, schema: Schema, history: History): Promise<Template> {
  const inputs = await withAllTheyName(context, [...schema.files, ...(schema.config ? [schema.config] : [])]);
  const key = ["pushed", schema, await versionOf(context, inputs)];
  const made = await byJob(context, empty, key, async () => ({ history, push: await targetOf(context, schema) }));
  return { ...made, madeBy: "schema" };
}

async function byJob(
  context: ServiceContext,
  empty: Stored,
  key: unknown[],
  describe: () => Promise<Pick<MigrateJob, "history" | "push">>,
): Promise<{ stored: Stored; failure: JobResult["failure"] }> {
  const { folder, failure } = await storedOnce(context, [empty, ...key], async (saveTo) => {
    const job: MigrateJob = { job: "migrate", from: empty, saveTo, ...(await describe()) };
    return { failure: (await runJob(context.workspace.machine, job, context.signal)).failure };
  });
  return { stored: { ...empty, folder }, failure };
}

class ScriptFailed extends Error {}

/** For any other tool, such as Knex or TypeORM: the project's own script migrates. */
async function scripted(context: ServiceContext, empty: Stored, command: string): Promise<Template> {
  const { workspace, signal } = context;
  const key = [empty, command, await versionOf(context, await inputsOfScript(context, command))];
  const { folder } = await storedOnce(context, key, async (saveTo) => {
    const options = await optionsFor(context, { signal, timeoutMs: SCRIPT_TIMEOUT_MS }, { from: empty, saveTo });
    const { exitCode, output } = await workspace.exec(command, options);
    if (exitCode === 0) return { failure: null };
    const said = stripVTControlCharacters(output).replace(/^\s+at .*\n/gm, "");
    throw new ScriptFailed(`\`${command}\` failed:\n${keepEnds(said.trim(), 1500)}`);
  });
  return { stored: { ...empty, folder }, failure: null, madeBy: "script" };
}

async function versionOf({ workspace, snapshot }: ServiceContext, paths: readonly string[]): Promise<unknown[]> {
  const files = await workspace.clone.listFiles(snapshot.tree);
  return [workspace.installation.key, paths.map((path) => [path, files.get(path)])];
}
