import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { variable } from "../config/environment";
import { quoteWord } from "../core/base/shell";
import type { Mount } from "../sandbox/command";
import type { Machine } from "./machine";

/** Prisma 4 has a migration engine in place of the schema engine, and at first two more programs. */
export const OLD_ENGINE = "PRISMA_MIGRATION_ENGINE_BINARY";
const MIGRATING = ["PRISMA_SCHEMA_ENGINE_BINARY", OLD_ENGINE];
const QUERYING = "PRISMA_QUERY_ENGINE_LIBRARY";
const ENGINES = [...MIGRATING, QUERYING, "PRISMA_INTROSPECTION_ENGINE_BINARY", "PRISMA_FMT_BINARY"];

const MISSING =
  "It can't be downloaded in Holdpoint's sandbox. Start Holdpoint with PRISMA_SCHEMA_ENGINE_BINARY naming a copy.";

// It must fail: with a stand-in that exits 0, `prisma migrate` does nothing and reports success.
// Prisma skips an engine's first line, and reads the others as JSON.
const STAND_IN = `#!/bin/sh
printf '\\n%s\\n' ${quoteWord(JSON.stringify({ level: "ERROR", fields: { message: MISSING } }))} >&2
exit 1
`;

/**
 * Prisma downloads its engines when it first runs, which it can't in the sandbox. `generate` needs none, and goes ahead
 * if each variable names a file. A real engine that Holdpoint's own environment names is passed on.
 */
export function prismaEngines({ home, env, sandbox }: Machine): { env: Record<string, string>; mounts: Mount[] } {
  const engines = ENGINES.flatMap((name): [string, string][] => {
    const path = variable(env, name) ?? (sandbox.problem ? null : standIn(home, name));
    return path ? [[name, path]] : [];
  });
  const paths = new Set(engines.map(([, path]) => path));
  // Older versions warn at every step that the sandbox's Linux has no name.
  const quiet = sandbox.problem ? [] : [["PRISMA_DISABLE_WARNINGS", "1"] as const];
  return {
    env: Object.fromEntries([...engines, ...quiet]),
    mounts: [...paths].map((path) => ({ kind: "read", path })),
  };
}

/** The variables for which no real engine is named, and whose engines a command's services can stand in for. */
export function standInEngines({ env, sandbox }: Machine): string[] {
  return sandbox.problem ? [] : [...MIGRATING, QUERYING].filter((name) => !variable(env, name));
}

function standIn(home: string, name: string): string {
  // Prisma 4 takes a library only by this ending.
  const path = join(home, "tools", name === QUERYING ? "no-prisma-engine.node" : "no-prisma-engine");
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(path, STAND_IN, { mode: 0o755 });
  }
  return path;
}

/** Where the `prisma-client-js` generator writes unless told otherwise: beside its package, inside `node_modules`. */
export function prismaClientFolders(root: string, packageFolders: readonly string[]): string[] {
  const clients = packageFolders.map((folder) => join(root, folder, "@prisma", "client")).filter(existsSync);
  const outputs = clients.map((client) => relative(root, join(realpathSync(client), "..", "..", ".prisma")));
  return [...new Set(outputs)].filter((output) => packageFolders.some((folder) => output.startsWith(`${folder}/`)));
}
