import { posix } from "node:path";
import picomatch from "picomatch";
import type { Schema } from "../../core/model/services";
import type { Clone } from "../clone";
import { stringsOf, variablesIn, withoutComments } from "./config-text";
import { dependenciesOf, type Package, type Packages } from "./packages";

const CONFIGS = ["ts", "js", "json", "mts", "mjs", "cjs"].map((extension) => `drizzle.config.${extension}`);
const JOURNAL = "/meta/_journal.json";

export async function findDrizzleSchema(
  clone: Clone,
  treeish: string,
  owner: Package,
  { paths, top }: Packages,
): Promise<Schema | null> {
  if (![owner, top].some((each) => dependenciesOf(each)["drizzle-kit"])) return null;
  const own = (...parts: string[]): string => posix.join(owner.folder, ...parts).replace(/\/$/, "");
  const named =
    /drizzle-kit .*--config[= ]["']?([^\s"']+)/.exec(Object.values(owner.scripts).join("\n"))?.slice(1) ?? [];
  const config = [...CONFIGS, ...named].map((name) => own(name)).find((path) => paths.has(path));
  if (!config) return null;
  const text = withoutComments(String(await clone.readFile(treeish, config)));

  const written = stringsOf(text, "schema").filter((path) => /[./]/.test(path));
  const globs =
    /\bschema["']?\s*:\s*\[/.test(text) || written.length === 0
      ? written.map((glob) => own(glob))
      : [own(...stringsOf(text, "schema"))];
  const isSchema = picomatch(globs.flatMap((glob) => [glob, `${glob}/**`]));
  const files = [...paths].filter((path) => isSchema(path));
  const [provider = ""] = [...stringsOf(text, "dialect"), ...stringsOf(text, "driver")];
  const kind = /^(postgres|pg$)/.test(provider)
    ? "postgresql"
    : /sqlite|turso|libsql|d1/.test(provider)
      ? "sqlite"
      : null;
  const out = stringsOf(text, "out");
  const journal = [...paths].find(
    (path) => path.endsWith(JOURNAL) && !posix.relative(owner.folder, path).startsWith(".."),
  );
  const ledger = /\bmigrations["']?\s*:\s*\{([^}]*)\}/.exec(text)?.[1] ?? "";
  const [url = null] = stringsOf(text, "url|connectionString");
  const isFile = kind === "sqlite" && url !== null && !/^(?!file:)\w+:|:memory:/.test(url);
  return {
    tool: "drizzle",
    owner: owner.folder,
    provider,
    kind,
    files: files.length > 0 ? files : [config],
    config,
    migrations: out.length > 0 ? own(...out) : (journal?.slice(0, -JOURNAL.length) ?? own("drizzle")),
    ledger: { schema: stringsOf(ledger, "schema")[0], table: stringsOf(ledger, "table")[0] },
    variables: variablesIn(text),
    address: isFile ? own(url.replace(/^file:/, "")) : kind === "sqlite" ? null : url,
  };
}
