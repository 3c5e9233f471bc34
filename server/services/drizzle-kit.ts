import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { keepEnds } from "../core/base/text";
import type { Schema } from "../core/model/services";
import { removeFolder } from "../workspace/remove-folder";
import { optionsFor } from "./command-options";
import type { ServiceContext } from "./context";

const TIMEOUT_MS = 5 * 60_000;

// Before 0.21 each dialect had a command of its own. drizzle-kit exits 0 after most errors, so only the file counts.
const GENERATE = `[ -z "$3" ] || { cp -R "$3" "$0/out" && find "$0/out" -name '*.sql' -exec rm {} +; }
for verb in generate "generate:$1"; do
  drizzle-kit "$verb" --config "$2" >&2 </dev/null && break
done
find "$0" -name '*.sql' -exec cat {} +`;

/** The project's own tool could not say what the schema is. */
export class UnreadableSchema extends Error {}

/** Drizzle's schema is code. Its tool is asked for a first migration, in a folder that has none. */
export async function sqlOfSchema(context: ServiceContext, schema: Schema): Promise<string> {
  const { sql, said } = await generate(context, schema, "");
  if (sql || /No schema changes/.test(said)) return sql;
  throw new UnreadableSchema(`drizzle-kit could not read the schema:\n${keepEnds(said, 1000)}`);
}

/** The migration that the tool would write next. Null if there is none, and empty if it would first ask about a rename. */
export async function nextMigration(context: ServiceContext, schema: Schema): Promise<string | null> {
  const { sql, said } = await generate(context, schema, join(context.workspace.root, schema.migrations));
  if (sql) return sql.replaceAll("--> statement-breakpoint", "");
  return /created or renamed|Interactive prompts/.test(said) ? "" : null;
}

/** It writes into a folder of its own, which starts with the snapshots of `migrations`. */
async function generate(
  context: ServiceContext,
  { owner, config, kind }: Schema,
  migrations: string,
): Promise<{ sql: string; said: string }> {
  const { workspace, signal } = context;
  const folder = join(workspace.folder, `drizzle-${randomUUID()}`);
  // drizzle-kit puts "./" before some of these paths.
  const fromOwner = (name: string): string => relative(join(workspace.root, owner), join(folder, name));
  mkdirSync(folder);
  writeFileSync(
    join(folder, "drizzle.config.ts"),
    `import config from ${JSON.stringify(join(workspace.root, config ?? ""))};
     export default { ...config, out: ${JSON.stringify(fromOwner("out"))} };`,
  );
  try {
    const given = { cwd: owner, signal, captureStdout: true, timeoutMs: TIMEOUT_MS };
    const options = await optionsFor(context, { ...given, mounts: [{ kind: "write", path: folder }] }, null);
    const dialect = kind === "sqlite" ? "sqlite" : "pg";
    const argv = ["sh", "-c", GENERATE, folder, dialect, fromOwner("drizzle.config.ts"), migrations] as const;
    const { stdout, output } = await workspace.exec(argv, options);
    return {
      sql: stdout,
      said: stripVTControlCharacters(output)
        .replace(/^(\s+at |Reading config file).*\n/gm, "")
        .trim(),
    };
  } finally {
    await removeFolder(folder);
  }
}
