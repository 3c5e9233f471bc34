import { resolve } from "node:path";
import type { SqlDriverAdapter, SqlQueryable } from "@prisma/driver-adapter-utils";
import { kindOf } from "../connection";

export const DATASOURCE = /^[ \t]*datasource\s+\w+\s*\{[^}]*\}/m;

/** What a schema before Prisma 7 gives for `key`, such as `url`. */
export function urlIn(schema: string, key: string, env: Record<string, string | undefined>): string | undefined {
  const [, variable, text] =
    new RegExp(`^\\s*${key}\\s*=\\s*(env\\(\\s*)?"([^"]*)"`, "m").exec(DATASOURCE.exec(schema)?.[0] ?? "") ?? [];
  return variable ? env[text ?? ""] : text;
}

const FEATURES_OF_TABLES = /^"(views|postgresqlExtensions|partialIndexes)"$/;

/** One engine serves every version's schemas, so they lose what it no longer takes. Their lines stay where they are. */
export function modernized(schema: string): string {
  const withoutUrls = (block: string): string => block.replace(/^[ \t]*(url|directUrl|shadowDatabaseUrl)\s*=.*/gm, "");
  const ofTables = (list: string): string =>
    (list.match(/"\w+"/g) ?? []).filter((name) => FEATURES_OF_TABLES.test(name)).join(", ");
  return schema
    .replace(/^\uFEFF/, "")
    .replace(DATASOURCE, (block) => withoutUrls(block).replace("referentialIntegrity", "relationMode"))
    .replace(/(previewFeatures\s*=\s*\[)([^\]]*)/g, (_, start: string, list: string) => start + ofTables(list))
    .replace(/^[ \t]*(binaryTargets|output)\s*=\s*env\(.*/gm, "");
}

/** A SQLite file is named from `folder`, and libsql takes none of Prisma's parameters. */
export function absoluteUrl(url: string, folder: string): string {
  return kindOf(url) === "sqlite" ? `file:${resolve(folder, url.replace(/^file:(\/\/)?|\?.*/g, ""))}` : url;
}

export async function adapterFor(url: string): Promise<SqlDriverAdapter> {
  if (kindOf(url) === "postgresql") return (await import("./pg-adapter")).pgAdapter(url);
  const [{ PrismaLibSql }, { createClient }] = await Promise.all([
    import("@prisma/adapter-libsql"),
    import("@libsql/client/sqlite3"),
  ]);
  /** Like the native engine, it waits for another process's lock. The adapter's own client would fail at once. */
  class Patient extends PrismaLibSql {
    override createClient(): ReturnType<InstanceType<typeof PrismaLibSql>["createClient"]> {
      return createClient({ url, timeout: 5000, intMode: "bigint" });
    }
  }
  // This is how the native engine stores a time.
  const adapter = await new Patient({ url }, { timestampFormat: "unixepoch-ms" }).connect();
  const begin = adapter.startTransaction.bind(adapter);
  adapter.startTransaction = async (isolation) => withBytesAsLists(await begin(isolation));
  return withBytesAsLists(adapter);
}

/** The query engine is older than the adapter, and takes bytes only as a list of numbers. */
function withBytesAsLists<T extends SqlQueryable>(queryable: T): T {
  const send = queryable.queryRaw.bind(queryable);
  queryable.queryRaw = async (query) => {
    const result = await send(query);
    return {
      ...result,
      rows: result.rows.map((row) => row.map((value) => (value instanceof Uint8Array ? [...value] : value))),
    };
  };
  return queryable;
}
