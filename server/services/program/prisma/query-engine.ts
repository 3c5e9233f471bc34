import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { bindAdapter } from "@prisma/driver-adapter-utils";
import { absoluteUrl, adapterFor, DATASOURCE, urlIn } from "./datasource";

interface Options {
  datamodel: string;
  configDir: string;
  env?: Record<string, string | undefined>;
  engineProtocol?: string;
  datasourceOverrides?: Record<string, string>;
}

type Engine = Record<string, ((...values: unknown[]) => Promise<unknown>) | undefined>;
type Call = (method: string, values: unknown[]) => unknown;

interface Bindings {
  QueryEngine: new (options: Options, log: unknown, adapter: unknown) => Engine;
  __wbg_set_wasm(exports: unknown): void;
}

let requests = 0;
const started = new WeakSet<Bindings>();

/**
 * Runs the WebAssembly build of Prisma's query engine in place of the native one, and gives a way to call its methods.
 * The last of Prisma 6 serves every client since 4.11. A project that brings a driver adapter gets its own version's.
 */
export async function openQueryEngine(options: Options, log: unknown, ownAdapter: unknown): Promise<Call> {
  if (options.engineProtocol !== "json")
    throw new Error("Before 4.11, Prisma can query only through its native Query Engine.");
  const written = /provider\s*=\s*"(\w+)"/.exec(DATASOURCE.exec(options.datamodel)?.[0] ?? "")?.[1] ?? "";
  const provider = written === "postgres" ? "postgresql" : written;
  const require = createRequire(import.meta.url);
  const manifest = require.resolve("@prisma/client/package.json", { paths: [options.configDir, process.cwd()] });
  if (ownAdapter) {
    const stem = join(dirname(manifest), "runtime", `query_engine_bg.${provider}`);
    if (!existsSync(`${stem}.js`))
      throw new Error("With an adapter, this version of Prisma needs its native Query Engine.");
    const bytes = (): Buffer =>
      existsSync(`${stem}.wasm`)
        ? readFileSync(`${stem}.wasm`)
        : Buffer.from((require(`${stem}.wasm-base64.js`) as { wasm: string }).wasm, "base64");
    const engine = new (start(require(`${stem}.js`) as Bindings, bytes).QueryEngine)(options, log, ownAdapter);
    return (method, values) => engine[method]?.(...values);
  }

  if (provider !== "postgresql" && provider !== "sqlite")
    throw new Error(`Can't reach database server: Holdpoint has no driver for ${provider}.`);
  const variables = { ...process.env, ...options.env };
  const url = Object.values(options.datasourceOverrides ?? {})[0] ?? urlIn(options.datamodel, "url", variables);
  if (!url) throw new Error("The variable that the schema's `url` reads is not set.");
  const stem = require.resolve(`@prisma/query-engine-wasm/${provider}/query_engine_bg.js`).replace(/\.js$/, "");
  const bindings = (await import(pathToFileURL(`${stem}.js`).href)) as Bindings;
  const { QueryEngine } = start(bindings, () => readFileSync(`${stem}.wasm`));
  const datamodel =
    provider === "postgresql"
      ? options.datamodel.replace('"fullTextSearch"', '"fullTextSearchPostgres"')
      : options.datamodel;
  const { version } = require(manifest) as { version: string };
  const isOld = /^(4\.|5\.(\d|1[0-6])\.)/.test(version);

  // A client may connect again after it has disconnected, and each time gets connections of its own.
  let open: Promise<{ engine: Engine; close: () => Promise<void> }> | undefined;
  const connect = async (): NonNullable<typeof open> => {
    const adapter = await adapterFor(absoluteUrl(url, options.configDir));
    const engine = new QueryEngine(
      { enableTracing: false, ...options, datamodel } as Options,
      log,
      bindAdapter(adapter),
    );
    return { engine, close: () => adapter.dispose() };
  };
  return async (method, [first = "", second = "", third]) => {
    const { engine, close } = await (open ??= connect());
    if (method === "disconnect") {
      open = undefined;
      return close();
    }
    // Each method takes the id of a request last, which older clients don't give.
    const values = method === "query" ? [first, second, third] : method === "connect" ? [first] : [first, second];
    const answer = await engine[method]?.(...values, String(++requests));
    return isOld && method === "query" ? withTypedRows(String(answer)) : answer;
  };
}

function start(bindings: Bindings, bytes: () => Buffer): Bindings {
  if (started.has(bindings)) return bindings;
  const imports = { "./query_engine_bg.js": bindings as unknown as WebAssembly.ModuleImports };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes())), imports);
  bindings.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as (() => void) | undefined)?.();
  started.add(bindings);
  return bindings;
}

/** Before 5.17, a raw query gave each value together with its type. */
function withTypedRows(answer: string): string {
  if (!answer.includes('"queryRaw"')) return answer;
  const typed = (type: string, value: unknown): object => {
    if (value === null) return { prisma__type: "null", prisma__value: null };
    if (!type.endsWith("-array")) return { prisma__type: type, prisma__value: value };
    const items = (value as unknown[]).map((item) => typed(type.replace("-array", ""), item));
    return { prisma__type: "array", prisma__value: items };
  };
  const convert = (key: string, value: unknown): unknown => {
    if (key !== "queryRaw") return value;
    const { columns, types, rows } = value as { columns: string[]; types: string[]; rows: unknown[][] };
    return rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, typed(types[at] ?? "", row[at])])));
  };
  return JSON.stringify(JSON.parse(answer, convert));
}
