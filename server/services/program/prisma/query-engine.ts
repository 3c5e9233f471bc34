import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import {
  bindAdapter,
  isDriverAdapterError,
  type SqlDriverAdapter,
  type SqlQueryable,
} from "@prisma/driver-adapter-utils";
import { absoluteUrl, adapterFor, DATASOURCE, urlIn } from "./datasource";

interface Options {
  datamodel: string;
  configDir: string;
  env?: Record<string, string | undefined>;
  datasourceOverrides?: Record<string, string>;
}

type Engine = Record<string, ((...values: unknown[]) => unknown) | undefined>;

interface Bindings {
  QueryEngine: new (options: Options, log: unknown, adapter: unknown) => Engine;
  __wbg_set_wasm(exports: unknown): void;
}

const loaded = new Map<string, Bindings>();

/**
 * From 5.11 to 6, `@prisma/client` ships its query engine as WebAssembly too, for edge runtimes. This runs it in place of
 * the native one, with a driver for the database unless the project has given its own. It gives a way to call its methods.
 */
export async function openQueryEngine(
  options: Options,
  log: unknown,
  own: unknown,
): Promise<(method: string, values: unknown[]) => unknown> {
  const provider = /provider\s*=\s*"(\w+)"/.exec(DATASOURCE.exec(options.datamodel)?.[0] ?? "")?.[1];
  const { QueryEngine, version } = load(options.configDir, provider === "postgres" ? "postgresql" : (provider ?? ""));
  const url =
    Object.values(options.datasourceOverrides ?? {})[0] ??
    urlIn(options.datamodel, "url", { ...process.env, ...options.env });
  if (!own && !url) throw new Error("The variable that the schema's `url` reads is not set.");
  const adapter = own ?? forOlderEngines(await adapterFor(absoluteUrl(url ?? "", options.configDir)), version);
  const engine = new QueryEngine(options, log, adapter);
  return (method, values) => engine[method]?.(...values);
}

function load(folder: string, provider: string): Pick<Bindings, "QueryEngine"> & { version: number[] } {
  const require = createRequire(join(existsSync(folder) ? folder : process.cwd(), "index.js"));
  const manifest = require.resolve("@prisma/client/package.json", { paths: [folder, process.cwd()] });
  const { version } = require(manifest) as { version: string };
  const stem = join(dirname(manifest), "runtime", `query_engine_bg.${provider}`);
  if (!existsSync(`${stem}.js`))
    throw new Error(`Prisma ${version} can query only through its native Query Engine, which is a download.`);
  let bindings = loaded.get(stem);
  if (!bindings) {
    bindings = require(`${stem}.js`) as Bindings;
    const bytes = existsSync(`${stem}.wasm`)
      ? readFileSync(`${stem}.wasm`)
      : Buffer.from((require(`${stem}.wasm-base64.js`) as { wasm: string }).wasm, "base64");
    const imports = { "./query_engine_bg.js": bindings as unknown as WebAssembly.ModuleImports };
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), imports);
    bindings.__wbg_set_wasm(exports);
    (exports.__wbindgen_start as (() => void) | undefined)?.();
    loaded.set(stem, bindings);
  }
  return { QueryEngine: bindings.QueryEngine, version: version.split(".").map(Number) };
}

/** What an adapter must offer changed from one version to the next. */
function forOlderEngines(adapter: SqlDriverAdapter, [major = 0]: number[]): unknown {
  const translated = <T extends SqlQueryable>(inner: T): T => {
    const send = (method: "queryRaw" | "executeRaw") => (query: Parameters<SqlQueryable["queryRaw"]>[0]) => {
      // An older engine sends BEGIN itself, after the adapter has.
      if (query.sql === "BEGIN") return Promise.resolve(0);
      const argTypes = query.args.map(
        (_, index) => (query.argTypes as typeof query.argTypes | undefined)?.[index] ?? {},
      );
      return inner[method]({ ...query, argTypes } as typeof query).catch((error: unknown) => {
        throw asRawError(error, major);
      });
    };
    return Object.assign(Object.create(inner) as T, { queryRaw: send("queryRaw"), executeRaw: send("executeRaw") });
  };
  const outer = translated(adapter);
  outer.startTransaction = async (isolation) => translated(await adapter.startTransaction(isolation));
  const bound = bindAdapter(outer);
  const transactionContext = (): Promise<unknown> => Promise.resolve({ ok: true, value: bound });
  return { ...bound, transactionContext };
}

/** Every engine can make its own error, such as P2002, of the database's. Prisma 5 writes their kinds with a capital. */
function asRawError(error: unknown, major: number): unknown {
  if (!isDriverAdapterError(error)) return error;
  const { kind, originalCode, originalMessage } = error.cause;
  const raw =
    kind === "postgres"
      ? error.cause
      : { kind: "sqlite", extendedCode: Number(originalCode) || 1, message: originalMessage };
  const named = major < 6 ? { ...raw, kind: raw.kind === "postgres" ? "Postgres" : "Sqlite" } : raw;
  return Object.assign(error, { cause: named });
}
