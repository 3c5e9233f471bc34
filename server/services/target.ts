import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { keepEnds } from "../core/base/text";
import type { Schema } from "../core/model/services";
import { removeFolder } from "../workspace/remove-folder";
import { optionsFor } from "./command-options";
import { installedPrisma, type ServiceContext } from "./context";
import type { Target } from "./protocol";

const GENERATE_TIMEOUT_MS = 5 * 60_000;

// Before 0.21 each dialect had a command of its own. drizzle-kit exits 0 after most errors, so only the file counts.
const GENERATE = `for verb in generate "generate:$1"; do
  drizzle-kit "$verb" --config "$2" >&2 </dev/null && break
done
find "$0" -name '*.sql' -exec cat {} +`;

/** The project's own tool could not say what the schema is. */
export class UnreadableSchema extends Error {}

/** What a database must look like to match the schema. */
export async function targetOf(context: ServiceContext, schema: Schema): Promise<Target> {
  if (schema.tool === "drizzle") return { sql: await drizzleSql(context, schema) };
  const { workspace, snapshot } = context;
  const files = await workspace.clone.readFiles(snapshot.tree, schema.files);
  return {
    prisma: [...files].map(([path, bytes]) => ({ path, content: new TextDecoder().decode(bytes) })),
    major: installedPrisma(context, schema),
  };
}

/** Drizzle's schema is code. Its tool is asked for a first migration, in a folder that has none. */
async function drizzleSql(context: ServiceContext, { owner, config, kind }: Schema): Promise<string> {
  const { workspace, signal } = context;
  const folder = join(workspace.folder, `drizzle-${randomUUID()}`);
  // drizzle-kit puts "./" before some of these paths.
  const fromOwner = (name: string): string => relative(join(workspace.root, owner), join(folder, name));
  mkdirSync(folder);
  writeFileSync(
    join(folder, "drizzle.config.ts"),
    `import config from ${JSON.stringify(posix.join(workspace.root, config ?? ""))};
     export default { ...config, out: ${JSON.stringify(fromOwner("out"))} };`,
  );
  try {
    const given = { cwd: owner, signal, captureStdout: true, timeoutMs: GENERATE_TIMEOUT_MS };
    const options = await optionsFor(context, { ...given, mounts: [{ kind: "write", path: folder }] }, null);
    const dialect = kind === "sqlite" ? "sqlite" : "pg";
    const argv = ["sh", "-c", GENERATE, folder, dialect, fromOwner("drizzle.config.ts")] as const;
    const { stdout, output } = await workspace.exec(argv, options);
    if (stdout || /No schema changes/.test(output)) return stdout;
    const said = stripVTControlCharacters(output).replace(/^(\s+at |Reading config file).*\n/gm, "");
    throw new UnreadableSchema(`drizzle-kit could not read the schema:\n${keepEnds(said.trim(), 1000)}`);
  } finally {
    await removeFolder(folder);
  }
}
