import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { PGlite } from "@electric-sql/pglite";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import type { SchemaEngine } from "@prisma/schema-engine-wasm";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { postgresSchema } from "../scripts/postgres-schema.js";
import { migrate } from "../server/store/sqlite-file";
import { POSTGRES_MIGRATIONS, readMigrations } from "../server/store/versions";
import { packagePath } from "../server/system/package-root";

const glue = bindings as unknown as { SchemaEngine: typeof SchemaEngine; __wbg_set_wasm(exports: unknown): void };

// Once, since the bindings hold one instance.
const folder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
const { instance } = await WebAssembly.instantiate(readFileSync(join(folder, "schema_engine_bg.wasm")), {
  "./schema_engine_bg.js": bindings as unknown as WebAssembly.ModuleImports,
});
glue.__wbg_set_wasm(instance.exports);
(instance.exports.__wbindgen_start as () => void)();

/** The SQL that would bring SQLite's migrations in line with the schema, or null if they are. */
export async function pendingSqlite(
  databaseFile: string,
  schema = readFileSync(packagePath("prisma", "schema.prisma"), "utf8"),
): Promise<string | null> {
  await migrate(databaseFile);
  return pendingSql(new PrismaLibSql({ url: pathToFileURL(databaseFile).href }), schema);
}

/** The same for PostgreSQL. The engine can't read a schema through adapter-pg, so this is PostgreSQL as WebAssembly. */
export async function pendingPostgres(schema = postgresSchema()): Promise<string | null> {
  const database = new PGlite();
  try {
    for (const { sql } of readMigrations(POSTGRES_MIGRATIONS)) await database.exec(sql);
    return await pendingSql(new PrismaPGlite(database), schema);
  } finally {
    if (!database.closed) await database.close();
  }
}

async function pendingSql(
  factory: Parameters<typeof bindMigrationAwareSqlAdapterFactory>[0],
  schema: string,
): Promise<string | null> {
  const adapter = bindMigrationAwareSqlAdapterFactory(factory);
  const engine = await glue.SchemaEngine.new({ datamodels: [["schema.prisma", schema]] }, () => undefined, adapter);
  const files = [{ path: "schema.prisma", content: schema }];
  const { exitCode, stdout } = await engine.diff({
    from: { tag: "schemaDatasource", files, configDir: "." },
    to: { tag: "schemaDatamodel", files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? null : stdout;
}
