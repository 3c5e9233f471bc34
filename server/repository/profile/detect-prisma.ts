import { posix } from "node:path";
import { quoteWord } from "../../core/base/shell";
import type { Schema } from "../../core/model/services";
import type { Clone } from "../clone";
import { stringsOf, variablesIn, withoutComments } from "./config-text";
import { dependenciesOf, type Package, type Packages } from "./packages";
import { stepsOf, type ShellStep } from "./scripts";

const PRISMA_CONFIGS = ["prisma.config", ".config/prisma"].flatMap((name) =>
  ["ts", "mts", "cts", "js", "mjs", "cjs"].map((extension) => `${name}.${extension}`),
);
const USUAL_PLACES = ["prisma/schema.prisma", "schema.prisma", "prisma/schema"];
const DATASOURCE = /^\s*datasource\s+\w+\s*\{([^}]*)\}/m;
const NOT_THE_PRODUCT = /(^|\/)(node_modules|generated|examples?|templates?|(__)?(fixtures?|tests?)(__)?)\//;

interface Location {
  /** The schema's files. */
  files: string[];
  /** Its file or folder, from the package, if Prisma has to be told. */
  flag: string | null;
  config: { path: string; text: string } | null;
}

export async function prismaSteps(
  clone: Clone,
  commit: string,
  owner: Package,
  packages: Packages,
): Promise<ShellStep[]> {
  const location = await locate(clone, commit, owner, packages);
  if (!location) return [];
  const flag = location.flag ? ` --schema ${quoteWord(location.flag)}` : "";
  const folder = posix.dirname(location.files[0] ?? "");
  const hasQueries = [...packages.paths].some(
    (path) => posix.dirname(path) === posix.join(folder, "sql") && path.endsWith(".sql"),
  );
  // TypedSQL's types come from the database, which this command is given.
  if (hasQueries && [...(await clone.readFiles(commit, location.files)).values()].join().includes('"typedSql"'))
    return stepsOf(`prisma generate --sql${flag}`, owner.folder, packages);
  // The config's `env("DATABASE_URL")` throws if the variable is unset, though generating connects to nothing.
  const variables = [...(location.config?.text ?? "").matchAll(/\benv(?:<\w+>)?\(\s*["'`](\w+)["'`]/g)];
  const standIns = new Set(variables.map(([, name]) => `${name}=postgresql://unused `));
  return stepsOf(`${[...standIns].join("")}prisma generate${flag}`, owner.folder, packages);
}

export async function findPrismaSchema(
  clone: Clone,
  treeish: string,
  owner: Package,
  packages: Packages,
): Promise<Schema | null> {
  const location = await locate(clone, treeish, owner, packages);
  if (!location) return null;
  const { files, config } = location;
  const texts = await clone.readFiles(treeish, files);
  const datasourceIn = (path: string): string | undefined =>
    DATASOURCE.exec(withoutComments(new TextDecoder().decode(texts.get(path))))?.[1];
  const main = files.find(datasourceIn);
  if (!main) return null;
  const datasource = datasourceIn(main) ?? "";
  const provider = /\bprovider\s*=\s*"(\w+)"/.exec(datasource)?.[1] ?? "";
  const kind = /^postgres/.test(provider) ? "postgresql" : provider === "sqlite" ? "sqlite" : null;

  const folder = posix.dirname(main);
  const inConfig = (...parts: string[]): string =>
    posix.join(posix.dirname(config?.path ?? ""), ...parts).replace(/\/$/, "");
  const named = stringsOf(/\bmigrations\s*:\s*\{([^}]*)\}/.exec(config?.text ?? "")?.[1] ?? "", "path");
  // Before 6.6, the migrations of a schema that is a folder lay beside that folder.
  const usual = [folder, posix.dirname(folder)].map((parent) => posix.join(parent, "migrations"));
  const used = usual.find((each) =>
    [...packages.paths].some((path) => path.startsWith(`${each}/`) && /\/migration(\.sql|_lock\.toml)$/.test(path)),
  );

  const inSchema = /\burl\s*=\s*"([^"]+)"/.exec(datasource)?.[1];
  const url = inSchema ?? stringsOf(config?.text ?? "", "url")[0] ?? null;
  const file = url && /^file:([^?]+)/.exec(url)?.[1];
  return {
    tool: "prisma",
    owner: owner.folder,
    provider,
    kind,
    files: [main, ...files.filter((path) => path !== main)],
    config: config?.path ?? null,
    migrations: named.length > 0 ? inConfig(...named) : (used ?? posix.join(folder, "migrations")),
    variables: variablesIn(`${datasource}\n${config?.text ?? ""}`),
    address: file ? (inSchema ? posix.join(folder, file) : inConfig(file)) : url,
  };
}

/** Where Prisma itself looks, then where the package's scripts point it, and last the only schema that there is. */
async function locate(clone: Clone, treeish: string, owner: Package, packages: Packages): Promise<Location | null> {
  if (![owner, packages.top].some((each) => dependenciesOf(each).prisma)) return null;
  const own = (path: string): string => posix.join(owner.folder, path).replace(/\/$/, "");
  const configPath = PRISMA_CONFIGS.map(own).find((path) => packages.paths.has(path));
  const config = configPath
    ? { path: configPath, text: withoutComments(String(await clone.readFile(treeish, configPath))) }
    : null;
  const field = owner.prisma?.schema;

  const all = [...packages.paths].filter((path) => path.endsWith(".prisma"));
  const at = (place: string): string[] => all.filter((path) => path === place || path.startsWith(`${place}/`));
  const configured = stringsOf(config?.text ?? "", "schema");
  const known = [
    ...(config && configured.length > 0
      ? [posix.join(posix.dirname(config.path), ...configured).replace(/\/$/, "")]
      : []),
    ...[...(field ? [field] : []), ...USUAL_PLACES].map(own),
  ].find((place) => at(place).length > 0);
  if (known) return { files: at(known), flag: null, config };

  const scripted = /\bprisma .*--schema[= ]["']?([^\s"']+)/.exec(Object.values(owner.scripts).join("\n"))?.[1];
  if (scripted && at(own(scripted)).length > 0) return { files: at(own(scripted)), flag: scripted, config };
  const inner = [...packages.byFolder.keys()].filter(
    (folder) => folder.length > owner.folder.length || owner.folder === ".",
  );
  const strays = all
    .filter((path) => !inner.some((folder) => folder !== owner.folder && path.startsWith(`${folder}/`)))
    .map((path) => posix.relative(owner.folder, path))
    .filter((path) => !path.startsWith("../") && !NOT_THE_PRODUCT.test(path));
  if (config) return { files: strays.map(own), flag: null, config };
  const [only] = strays;
  return only && strays.length === 1 ? { files: [own(only)], flag: only, config } : null;
}
