import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import type { DiffTarget, SchemaEngine } from "@prisma/schema-engine-wasm";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import type { SchemaFile } from "../../protocol";
import { kindOf } from "../connection";
import { adapterFor, modernized } from "./datasource";

export const NO_FILTERS = { externalTables: [], externalEnums: [] };

const glue = bindings as unknown as { SchemaEngine: typeof SchemaEngine; __wbg_set_wasm(exports: unknown): void };
const folder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
const instance = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(join(folder, "schema_engine_bg.wasm"))), {
  "./schema_engine_bg.js": bindings as unknown as WebAssembly.ModuleImports,
});
glue.__wbg_set_wasm(instance.exports);
(instance.exports.__wbindgen_start as () => void)();

export function forEngine(files: readonly SchemaFile[]): SchemaFile[] {
  return files.map(({ path, content }) => ({ path, content: modernized(content) }));
}

/** Lends Prisma's schema engine, as WebAssembly, connected to `url`. `files` must come from `forEngine`. */
export async function withEngine<T>(
  url: string,
  files: readonly SchemaFile[],
  work: (engine: SchemaEngine) => Promise<T>,
): Promise<T> {
  const adapter = await adapterFor(url);
  const factory = bindMigrationAwareSqlAdapterFactory({
    provider: adapter.provider,
    adapterName: adapter.adapterName,
    connect: () => Promise.resolve(adapter),
    connectToShadowDb: () => Promise.reject(new Error("This needs a shadow database.")),
  });
  const datamodels = files.map(({ path, content }): [string, string] => [path, content]);
  try {
    return await work(await glue.SchemaEngine.new({ datamodels }, () => undefined, factory));
  } finally {
    await adapter.dispose();
  }
}

/** One side of a comparison: a schema, the engine's database, or nothing. */
export type Side = SchemaFile[] | "database" | "empty";

/** What leads from one side to the other, as SQL or as Prisma's summary. Empty if nothing does. */
export async function diff(
  url: string,
  from: Side,
  to: Side,
  { script, major }: { script: boolean; major: number },
): Promise<string> {
  const provider = kindOf(url) === "sqlite" ? "sqlite" : "postgresql";
  const bare = [{ path: "schema.prisma", content: `datasource db {\n provider = "${provider}"\n}\n` }];
  const files = forEngine([to, from].find((side) => typeof side !== "string") ?? bare);
  const target = (side: Side): DiffTarget => {
    if (side === "empty") return { tag: "empty" };
    return side === "database"
      ? { tag: "schemaDatasource", files, configDir: "." }
      : { tag: "schemaDatamodel", files: forEngine(side) };
  };
  const params = { from: target(from), to: target(to), script, exitCode: true, filters: NO_FILTERS };
  const { exitCode, stdout } = await withEngine(url, files, (engine) => engine.diff(params));
  // The engine's summary has a stray bracket on the line after a new primary key.
  const text = exitCode === 0 ? "" : script ? (stdout ?? "") : (stdout ?? "").replace(/^\)\n?/gm, "");
  return (major < 6 ? (script ? withOldJoinTables(text) : withoutJoinTableKeys(text)) : text).trim();
}

export function missingSql(url: string, files: SchemaFile[], major: number): Promise<string> {
  return diff(url, "database", files, { script: true, major });
}

/** Prisma's summary of what a database lacks, with each difference on a line that can stand alone. */
export async function differencesFrom(url: string, files: SchemaFile[], major: number): Promise<string[]> {
  const summary = await diff(url, "database", files, { script: false, major });
  const plain = (line: string): string => line.replace(/^\s*(\[.\]|-) /, "").trim();
  return summary.split(/\n(?=\[)/).flatMap((block) => {
    const [heading = "", ...details] = block.split("\n").map(plain).filter(Boolean);
    return details.length > 0 ? details.map((detail) => `${heading}: ${detail}`) : heading || [];
  });
}

/** Since Prisma 6, the table behind an implicit many-to-many relation has a primary key where it had a unique index. */
function withOldJoinTables(sql: string): string {
  return sql
    .replace(/-- AlterTable\nALTER TABLE \S+ ADD CONSTRAINT "[^"]*_AB_pkey" PRIMARY KEY \("A", "B"\);\n*/g, "")
    .replace(/-- DropIndex\nDROP INDEX \S*_AB_unique";\n*/g, "")
    .replace(
      /(CREATE TABLE (\S+) \([^;]*?),\s*CONSTRAINT "([^"]*)_AB_pkey" PRIMARY KEY \("A","B"\)\n\);/g,
      '$1\n);\n\n-- CreateIndex\nCREATE UNIQUE INDEX "$3_AB_unique" ON $2("A", "B");',
    );
}

function withoutJoinTableKeys(summary: string): string {
  const blocks = summary.split(/\n(?=\[)/).flatMap((block) => {
    if (!block.startsWith("[*] Changed the `_")) return block;
    const rest = block
      .split("\n")
      .filter((line) => !/(Added primary key|Removed unique index) on columns \(A, B\)/.test(line));
    return rest.filter(Boolean).length > 1 ? rest.join("\n") : [];
  });
  return blocks.join("\n");
}
