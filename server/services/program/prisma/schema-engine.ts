import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { z } from "zod";
import { kindOf, quoted, using, withDatabase } from "../connection";
import { MigrationFailed } from "../history";
import { absoluteUrl } from "./datasource";
import { Methods, urlOfSchema } from "./methods";
import { Params, readSchemaAt } from "./requests";

const OPTIONS = {
  datamodel: { type: "string", short: "d", multiple: true },
  datamodels: { type: "string", multiple: true },
  datasource: { type: "string" },
  "enabled-preview-features": { type: "string" },
  "extension-types": { type: "string" },
  version: { type: "boolean" },
} as const;

const Request = z.object({ id: z.number(), method: z.string().optional(), params: z.unknown().optional() });
const Datasource = z.object({ url: z.string().optional() });

/**
 * Answers Prisma's command line as its native schema engine does: by JSON-RPC on the standard streams, or by an exit code
 * after `cli`. What it can't do, it refuses.
 */
export async function serveEngine(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true, strict: false });
  if (values.version) return console.log("schema-engine-cli wasm");
  const given = typeof values.datasource === "string" ? values.datasource : undefined;
  const written = given?.startsWith("{") ? Datasource.parse(JSON.parse(given)).url : given;
  const url = written && absoluteUrl(written, ".");
  if (positionals[0] === "cli") return reachDatabase(url ?? "", positionals[1] === "create-database");

  const paths = [values.datamodel ?? [], values.datamodels ?? []].flat().map(String);
  const files = paths.flatMap(readSchemaAt);
  const send = (message: object): void => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const print = (content: string): void => send({ id: 0, method: "print", params: { content } });
  const methods = new Methods(url || urlOfSchema(files, dirname(paths[0] ?? ".")), files, print);
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = Request.parse(JSON.parse(line));
    // The answer to a `print`.
    if (!method) continue;
    try {
      send({ id, result: await methods.call(method, Params.parse(params ?? {})) });
    } catch (error) {
      const isMigration = error instanceof MigrationFailed;
      const said = error instanceof Error ? error.message : String(error);
      const message = isMigration
        ? `Migration \`${error.migration}\` failed to apply.\n\nDatabase error:\n${said}`
        : said;
      const data = { is_panic: false, message, error_code: isMigration ? "P3018" : undefined };
      send({ id, error: { code: 4466, message, data } });
    }
  }
  process.exit(0);
}

async function reachDatabase(url: string, create: boolean): Promise<void> {
  const refuse = (code: string, message: string): void => {
    // Prisma skips the first line. Its versions know the engine's log by different names.
    const lines = ["schema_engine::logger", "migration_engine::logger"].map((target) =>
      JSON.stringify({ level: "ERROR", target, fields: { message, error_code: code } }),
    );
    process.stderr.write(`\n${lines.join("\n")}`);
    process.exitCode = 1;
  };
  if (!/^(file|postgres(ql)?):/.test(url)) return refuse("P1013", "Holdpoint can migrate only PostgreSQL and SQLite.");
  const isSqlite = kindOf(url) === "sqlite";
  const name = isSqlite ? url.slice("file:".length) : decodeURIComponent(new URL(url).pathname.slice(1));
  if (isSqlite && !create && !existsSync(name)) return refuse("P1003", `Database \`${name}\` does not exist.`);
  // The native engine makes the file's folder too.
  if (isSqlite) mkdirSync(dirname(name), { recursive: true });
  try {
    if (create && !isSqlite)
      await using(withDatabase(url, "postgres"), (server) => server.script(`CREATE DATABASE ${quoted(name)}`));
    else await using(url, (database) => database.query("SELECT 1"));
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    if (code === "3D000") refuse("P1003", `Database \`${name}\` does not exist.`);
    else refuse("P1001", `Can't reach database server at \`${new URL(url).host}\`: ${message || code}`);
  }
}
