import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const word = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Writes what takes the place of Prisma's native engines for one command, and gives the variables that name it. */
export function standInFor(engines: readonly string[], location: string, scratch: string): Record<string, string> {
  const variables: Record<string, string> = {};
  const program = JSON.stringify(location);
  for (const name of engines.filter((each) => each.endsWith("_BINARY") && process.env[each])) {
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
    const option = `--require ${JSON.stringify(preload)}`;
    variables.NODE_OPTIONS = `${option} ${process.env.NODE_OPTIONS ?? ""}`.trim();
    variables.PATH = withNodeKeeping(option, join(scratch, "bin"));
  }
  return variables;
}

/** Scripts often set NODE_OPTIONS outright. This gives a PATH whose `node` puts the option back. */
function withNodeKeeping(option: string, folder: string): string {
  const path = process.env.PATH ?? "";
  const node = path
    .split(delimiter)
    .map((each) => join(each, "node"))
    .find((each) => each.startsWith("/") && existsSync(each));
  const restore = `case "$NODE_OPTIONS" in *${word(option)}*) ;; *) export NODE_OPTIONS=${word(option)}" $NODE_OPTIONS" ;; esac`;
  mkdirSync(folder);
  writeFileSync(join(folder, "node"), `#!/bin/sh\n${restore}\nexec ${word(node ?? process.execPath)} "$@"\n`, {
    mode: 0o755,
  });
  return folder + delimiter + path;
}

/**
 * A client opens its engine with `process.dlopen`. That can't wait, but every method of the engine can. Before 4.11, the
 * command line has the same library read a schema, and 4.11's own reader does that here.
 */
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
  const reader = () => require("module").createRequire(${program})("@prisma/prisma-fmt-wasm");
  module.exports = {
    QueryEngine,
    version: () => ({ commit: "wasm", version: "wasm" }),
    dmmf: async (prismaSchema) => reader().get_dmmf(JSON.stringify({ prismaSchema })),
    getConfig: async ({ datamodel, ...rest }) => JSON.parse(reader().get_config(JSON.stringify({ prismaSchema: datamodel, ...rest }))),
  };
};
`;
}
