import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { splitsScripts, type Migration, type SchemaFile } from "../../protocol";
import { kindOf, quoted, schemaIn, using } from "../connection";
import { applyHistory, checksumOf, prismaLedger } from "../history";
import { withShadow } from "../shadow";
import { absoluteUrl, DATASOURCE, urlIn } from "./datasource";
import { migrationsOf, readSchemaAt, type Params, type Source } from "./requests";
import type { Side } from "./wasm-engine";

const EMPTY_MIGRATION = "-- This is an empty migration.";

/** Applying migrations needs none of it. */
const wasm = (): Promise<typeof import("./wasm-engine")> => import("./wasm-engine");

export function urlOfSchema(files: readonly SchemaFile[], folder: string): string | undefined {
  const schema = files.find(({ content }) => DATASOURCE.test(content))?.content ?? "";
  const url = urlIn(schema, "directUrl", process.env) || urlIn(schema, "url", process.env);
  return url && absoluteUrl(url, folder);
}

/** The version of the command line that has started the engine, in the project's folder. */
function prismaVersion(): { major: number; minor: number } {
  const { version } = createRequire(resolve("index.js"))("prisma/package.json") as { version: string };
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return { major, minor };
}

/** The schema engine's methods. Whatever compares schemas is Prisma's own code. What keeps the books is not. */
export class Methods {
  constructor(
    private readonly address: string | undefined,
    private readonly files: SchemaFile[],
    private readonly print: (text: string) => void,
  ) {}

  private get url(): string {
    if (!this.address) throw new Error("The datasource has no URL.");
    return this.address;
  }

  async call(method: string, params: Params): Promise<unknown> {
    const migrations = (): Migration[] =>
      migrationsOf(params.migrationsList ?? { path: params.migrationsDirectoryPath });
    const schema = params.schema ?? params.prismaSchema ?? this.files;
    switch (method) {
      case "ensureConnectionValidity":
        return using(this.url, () => Promise.resolve({}));
      case "getDatabaseVersion":
        return using(this.url, async (database) => {
          const [row] = await database.query(
            `SELECT ${database.kind === "sqlite" ? "sqlite_" : ""}version() AS version`,
          );
          return row?.version;
        });
      case "listMigrationDirectories":
        return { migrations: migrations().map(({ name }) => name) };
      case "applyMigrations":
        return { appliedMigrationNames: await apply(this.url, migrations()) };
      case "markMigrationApplied":
        return this.markApplied(migrations(), params.migrationName);
      case "diagnoseMigrationHistory":
        return this.diagnose(migrations());
      case "devDiagnostic":
        return this.devDiagnostic(migrations());
      case "evaluateDataLoss":
        return {
          migrationSteps: Number(Boolean(await this.pendingSql(migrations(), schema))),
          warnings: [],
          unexecutableSteps: [],
        };
      case "createMigration":
        return this.createMigration(await this.pendingSql(migrations(), schema), params);
      case "schemaPush":
        return this.push(schema, params.force);
      case "reset":
        return this.reset();
      case "dbExecute":
        return using(this.urlOf(params.datasourceType ?? {}), (database) =>
          database.script(String(params.script)).then(() => ({})),
        );
      case "diff":
        return this.diff(params);
      case "introspectSql": {
        const { describeQuery } = await import("./typed-sql");
        return { queries: await Promise.all(params.queries.map((query) => describeQuery(this.url, query))) };
      }
      default:
        throw new Error(
          `Holdpoint's stand-in for Prisma's schema engine can't do \`${method}\`. Start Holdpoint with PRISMA_SCHEMA_ENGINE_BINARY naming a copy of the real one.`,
        );
    }
  }

  private async markApplied(migrations: Migration[], name: string): Promise<object> {
    const migration = migrations.find((each) => each.name === name);
    if (!migration) throw new Error(`The migration ${name} could not be found.`);
    return using(this.url, async (database) => {
      const ledger = await prismaLedger(database);
      if (!ledger.lacks(migration))
        throw new Error(`The migration \`${name}\` is already recorded as applied in the database.`);
      await ledger.record(migration);
      return {};
    });
  }

  private async diagnose(
    migrations: Migration[],
  ): Promise<{ editedMigrationNames: string[]; history: Record<string, unknown> | null } & Record<string, unknown>> {
    const { checksums } = await using(this.url, prismaLedger);
    const names = migrations.map(({ name }) => name);
    const unappliedMigrationNames = names.filter((name) => !checksums.has(name));
    const unpersistedMigrationNames = [...checksums.keys()].filter((name) => !names.includes(name));
    const [isBehind, isAhead] = [unappliedMigrationNames.length > 0, unpersistedMigrationNames.length > 0];
    const diagnostic = isAhead ? (isBehind ? "historiesDiverge" : "migrationsDirectoryIsBehind") : "databaseIsBehind";
    const lastCommonMigrationName = names.findLast((name) => checksums.has(name)) ?? null;
    // Git may have checked a file out with other line endings than it has stored.
    const isAsApplied = ({ name, sql }: Migration): boolean =>
      [sql, sql.replaceAll("\r\n", "\n")].some(
        (text) => checksumOf(text) === (checksums.get(name) ?? checksumOf(text)),
      );
    return {
      editedMigrationNames: migrations.filter((migration) => !isAsApplied(migration)).map(({ name }) => name),
      failedMigrationNames: [],
      hasMigrationsTable: true,
      history:
        isBehind || isAhead
          ? { diagnostic, unappliedMigrationNames, unpersistedMigrationNames, lastCommonMigrationName }
          : null,
    };
  }

  private async devDiagnostic(migrations: Migration[]): Promise<object> {
    const {
      editedMigrationNames: [edited],
    } = await this.diagnose(migrations);
    const reason = `The migration \`${edited}\` was modified after it was applied.`;
    if (edited) return { action: { tag: "reset", reason } };
    // A database whose tables were pushed would refuse the migration that makes them. It is a throw-away one.
    if (migrations.length === 0) await this.reset();
    return { action: { tag: "createMigration" } };
  }

  private pendingSql(migrations: Migration[], schema: SchemaFile[]): Promise<string> {
    return withShadow(this.url, async (shadow) => {
      await apply(shadow, migrations);
      const sql = await (await wasm()).missingSql(shadow, schema, prismaVersion().major);
      return (await lostInRebuilds(shadow, sql)) + sql;
    });
  }

  private createMigration(sql: string, { draft, migrationName, migrationsDirectoryPath: folder }: Params): object {
    const name = `${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}${migrationName && "_"}${migrationName}`;
    const script = sql ? `${sql}\n` : draft ? EMPTY_MIGRATION : null;
    const connectorType = kindOf(this.url);
    if (folder === undefined)
      return { connectorType, generatedMigrationName: name, migrationScript: script, extension: "sql" };
    if (script === null) return { generatedMigrationName: null };
    mkdirSync(join(folder, name), { recursive: true });
    writeFileSync(join(folder, name, "migration.sql"), script);
    const lock = `# Please do not edit this file manually\n# It should be added in your version-control system (i.e. Git)\nprovider = "${connectorType}"`;
    if (migrationsOf({ path: folder }).length === 1) writeFileSync(join(folder, "migration_lock.toml"), lock);
    return { generatedMigrationName: name };
  }

  private async push(schema: SchemaFile[], force: boolean): Promise<object> {
    const { missingSql, forEngine, withEngine, NO_FILTERS } = await wasm();
    if (!(await missingSql(this.url, schema, prismaVersion().major)))
      return { executedSteps: 0, warnings: [], unexecutable: [] };
    const files = forEngine(schema);
    return withEngine(this.url, files, (engine) =>
      engine.schemaPush({ force, schema: { files }, filters: NO_FILTERS }),
    );
  }

  private reset(): Promise<object> {
    const listed =
      /schemas\s*=\s*\[([^\]]*)/.exec(this.files.map(({ content }) => content).join("\n"))?.[1]?.match(/"[^"]+"/g) ??
      [];
    return using(this.url, async (database) => {
      if (database.kind === "sqlite") {
        const things = await database.query(
          "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%'",
        );
        const drops = things.map(({ type, name }) => `DROP ${String(type)} IF EXISTS ${quoted(String(name))};`);
        await database.script(`PRAGMA foreign_keys = OFF; ${drops.join("")}`);
      } else {
        const own = quoted(schemaIn(this.url));
        await database.script(`DROP SCHEMA IF EXISTS ${[own, ...listed].join(", ")} CASCADE; CREATE SCHEMA ${own}`);
      }
      return {};
    });
  }

  private urlOf({ url, files, schema, configDir }: Source): string {
    if (url) return absoluteUrl(url, ".");
    return urlOfSchema(files ?? (schema ? readSchemaAt(schema) : []), configDir ?? dirname(schema ?? ".")) ?? this.url;
  }

  private async diff({ from, to, script, exitCode }: Params): Promise<object> {
    const { diff } = await wasm();
    const { major } = prismaVersion();
    const filesOf = ({ files, schema }: Source): SchemaFile[] => files ?? (schema ? readSchemaAt(schema) : []);
    const sideOf = (source: Source): Side =>
      source.tag === "schemaDatamodel" ? filesOf(source) : source.tag === "empty" ? "empty" : "database";
    const databases = [from, to].filter((source) => sideOf(source) === "database");
    const server = this.address ?? databases.find(({ url }) => url)?.url ?? this.urlOf({ ...from, ...to });
    const withUrl = <T>(source: Source | undefined, work: (url: string) => Promise<T>): Promise<T> => {
      if (source?.tag !== "migrations") return work(source ? this.urlOf(source) : server);
      return withShadow(server, async (shadow) => {
        await apply(shadow, migrationsOf(source));
        return work(shadow);
      });
    };
    // The engine has one connection, so of two databases the second is read into a schema first.
    const read = async (url: string): Promise<SchemaFile[]> => {
      const { withEngine } = await wasm();
      const files = [{ path: "schema.prisma", content: `datasource db {\n provider = "${kindOf(url)}"\n}\n` }];
      const params = {
        schema: { files },
        force: true,
        baseDirectoryPath: ".",
        namespaces: null,
        compositeTypeDepth: -1,
      };
      return (await withEngine(url, files, (engine) => engine.introspect(params))).schema.files;
    };
    const target = databases.length === 2 ? await withUrl(to, read) : sideOf(to);
    const found = await withUrl(databases[0], (url) =>
      diff(url, sideOf(from), target, { script: script === true, major }),
    );
    const stdout = found ? `${found}\n` : script ? `${EMPTY_MIGRATION}\n` : "No difference detected.\n";
    this.print(stdout);
    return { exitCode: exitCode && found ? 2 : 0 };
  }
}

/** When SQLite's table is rebuilt without a column, only the warning that Prisma writes above the SQL shows the loss. */
async function lostInRebuilds(url: string, sql: string): Promise<string> {
  const lost: string[] = [];
  for (const [, table = "", body = ""] of kindOf(url) === "sqlite"
    ? sql.matchAll(/^CREATE TABLE "new_(.+)" \(([^]*?)^\);/gm)
    : []) {
    const columns = await using(url, (database) => database.query("SELECT name FROM pragma_table_info($1)", [table]));
    for (const name of columns.map((column) => String(column.name)))
      if (!body.includes(`\n    ${quoted(name)} `))
        lost.push(`  - You are about to drop the column \`${name}\` on the \`${table}\` table.`);
  }
  return lost.length > 0 ? `/*\n  Warnings:\n\n${lost.join("\n")}\n\n*/\n` : "";
}

function apply(url: string, migrations: Migration[]): Promise<string[]> {
  return using(url, (database) =>
    applyHistory(database, { tool: "prisma", splits: splitsScripts(prismaVersion()), migrations }),
  );
}
