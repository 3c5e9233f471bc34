import { posix } from "node:path";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import type { Schema } from "../core/model/services";
import { parseJson } from "../system/json-file";
import { installedPrisma, type ServiceContext } from "./context";
import { splitsScripts, type History, type Migration } from "./protocol";

const Journal = z.object({ entries: z.array(z.object({ tag: z.string(), when: z.number() })) });

export interface StoredMigration extends Migration {
  path: string;
}

/** A schema's migrations in one tree, in the order in which its tool applies them. */
export interface StoredHistory extends History {
  migrations: StoredMigration[];
  /** Why the tool could not read them all. */
  problem: string | null;
  /** SQL files among them that the tool would never run. */
  ignored: string[];
}

export async function readHistory(context: ServiceContext, schema: Schema): Promise<StoredHistory> {
  const { clone } = context.workspace;
  const treeish = context.snapshot.tree;
  const { tool, ledger, migrations: folder } = schema;
  const paths = [...(await clone.listFiles(treeish)).keys()].filter((path) => path.startsWith(`${folder}/`));
  const scripts = paths.filter((path) => path.endsWith(".sql"));
  const journalPath = posix.join(folder, "meta/_journal.json");
  const journal = tool === "drizzle" ? await clone.readFile(treeish, journalPath) : null;

  let listed: Omit<StoredMigration, "sql">[];
  try {
    listed = journal
      ? parseJson(journal, Journal, journalPath).entries.map(({ tag, when }) => ({
          name: tag,
          when,
          path: posix.join(folder, `${tag}.sql`),
        }))
      : inFolders(schema, paths);
  } catch (error) {
    if (!(error instanceof UserFacingError)) throw error;
    return { tool, ledger, migrations: [], problem: error.message, ignored: [] };
  }
  const texts = await clone.readFiles(treeish, scripts);
  const missing = listed.find(({ path }) => !texts.has(path));
  const isRun = new Set(listed.map(({ path }) => path));
  return {
    tool,
    ledger,
    splits: tool === "prisma" && splitsScripts(installedPrisma(context, schema)),
    migrations: listed
      .filter(({ path }) => texts.has(path))
      .map((each) => ({ ...each, sql: String(texts.get(each.path)) })),
    problem: missing ? `The migration ${missing.name} has no file ${missing.path}.` : null,
    ignored: scripts.filter((path) => !isRun.has(path) && !/[./_]down\.sql$/.test(path)),
  };
}

/** Prisma, and Drizzle since 1.0, keep each migration in a folder whose name starts with its time. */
function inFolders({ tool, migrations: folder }: Schema, paths: readonly string[]): Omit<StoredMigration, "sql">[] {
  const inside = paths.map((path) => posix.relative(folder, path).split("/")).filter((parts) => parts.length > 1);
  // Prisma refuses a folder that lacks the file, and Drizzle skips it.
  const wanted = inside.filter((parts) => tool === "prisma" || parts[1] === "migration.sql");
  return [...new Set(wanted.map(([name = ""]) => name))].sort().map((name) => ({
    name,
    path: posix.join(folder, name, "migration.sql"),
    when: Date.parse(name.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3T$4:$5:$6Z")) || 0,
  }));
}
