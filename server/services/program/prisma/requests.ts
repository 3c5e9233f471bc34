import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Migration, SchemaFile } from "../../protocol";

/** The requests of Prisma's command line. Over the versions they came to hold the contents of files in place of their paths. */

const Files = z.array(z.object({ path: z.string(), content: z.string() }));
const SchemaText = z.string().transform((content) => [{ path: "schema.prisma", content }]);
const Schema = z.union([SchemaText, z.object({ files: Files }).transform(({ files }) => files)]);

const Directory = z.object({
  path: z.string(),
  migrationFile: z.object({ content: z.object({ tag: z.string(), value: z.string() }) }),
});

/** A schema, a database or a folder of migrations. */
export const Source = z.object({
  tag: z.string().optional(),
  url: z.string().optional(),
  schema: z.string().optional(),
  files: Files.optional(),
  configDir: z.string().optional(),
  path: z.string().optional(),
  migrationDirectories: z.array(Directory).optional(),
});
export type Source = z.infer<typeof Source>;

export const Params = z.object({
  schema: Schema.optional(),
  prismaSchema: SchemaText.optional(),
  migrationsDirectoryPath: z.string().optional(),
  migrationsList: Source.optional(),
  migrationName: z.string().default(""),
  draft: z.boolean().default(false),
  force: z.boolean().default(false),
  exitCode: z.boolean().nullish(),
  /** For `diff`, whether to give SQL. For `dbExecute`, the SQL. */
  script: z.union([z.boolean(), z.string()]).default(false),
  from: Source.default({}),
  to: Source.default({}),
  datasourceType: Source.optional(),
  queries: z.array(z.object({ name: z.string(), source: z.string() })).default([]),
});
export type Params = z.infer<typeof Params>;

export function readSchemaAt(path: string): SchemaFile[] {
  if (!statSync(path).isDirectory()) return [{ path, content: readFileSync(path, "utf8") }];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".prisma"));
  return names.flatMap((name) => readSchemaAt(join(path, name)));
}

export function migrationsOf({ migrationDirectories, path = "" }: Source): Migration[] {
  const missing = (name: string): never => {
    throw new Error(
      `Could not find the migration file at ${name}/migration.sql. Delete the directory or restore the file.`,
    );
  };
  if (migrationDirectories)
    return migrationDirectories.map(({ path: name, migrationFile: { content } }) => ({
      name,
      sql: content.tag === "ok" ? content.value : missing(name),
    }));
  const entries = existsSync(path) ? readdirSync(path, { withFileTypes: true }) : [];
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  return names.sort().map((name) => {
    const file = join(path, name, "migration.sql");
    return { name, sql: existsSync(file) ? readFileSync(file, "utf8") : missing(name) };
  });
}
