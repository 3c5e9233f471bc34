import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Writes what takes the place of Prisma's native engines for one command, and gives the variables that name it. */
export function standInFor(engines: readonly string[], location: string, scratch: string): Record<string, string> {
  const variables: Record<string, string> = {};
  const program = JSON.stringify(location);
  for (const name of engines.filter((each) => each.endsWith("_BINARY") && process.env[each])) {
    const word = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
    variables[name] = join(scratch, "schema-engine");
    writeFileSync(
      variables[name],
      `#!/bin/sh\nNODE_OPTIONS= exec ${word(process.execPath)} ${word(fileURLToPath(location))} engine "$@"\n`,
      { mode: 0o755 },
    );
  }
  const library = process.env.PRISMA_QUERY_ENGINE_LIBRARY;
  if (library && engines.includes("PRISMA_QUERY_ENGINE_LIBRARY")) {
    const preload = join(scratch, "query-engine.cjs");
    writeFileSync(preload, preloadSource(JSON.stringify(library), program));
    // Prisma 4 would speak GraphQL to its engine.
    variables.PRISMA_ENGINE_PROTOCOL = "json";
    variables.NODE_OPTIONS = `--require ${JSON.stringify(preload)} ${process.env.NODE_OPTIONS ?? ""}`.trim();
  }
  return variables;
}

/** A client opens its engine with `process.dlopen`. That can't wait, but every method of the engine can. */
function preloadSource(library: string, program: string): string {
  return `
const { dlopen } = process;
class QueryEngine {
  constructor(...args) {
    let engine;
    const open = () => import(${program}).then((main) => main.loadQueryEngine()).then((part) => part.openQueryEngine(...args));
    for (const name of ["connect", "disconnect", "query", "startTransaction", "commitTransaction", "rollbackTransaction", "metrics", "trace"])
      this[name] = async (...values) => (await (engine ??= open()))(name, values);
  }
}
process.dlopen = function (module, path, ...flags) {
  if (path !== ${library}) return dlopen.call(this, module, path, ...flags);
  module.exports = { QueryEngine, version: () => ({ commit: "wasm", version: "wasm" }) };
};
`;
}
