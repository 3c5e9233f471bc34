import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import type { Environment } from "../config/environment";
import type { PackageManager, Profile } from "../core/model/profile";
import type { Clone } from "../repository/clone";
import { isYarnBerry } from "./package-managers";
import { projectTokens } from "./registry-access";

// npm asks the registry for every project, so it must be told what the other package managers' files say. A private
// package's name would otherwise go to the public registry.

/** In npm's words, such as "@scope:registry" and an address. Of two with one name, the later holds. */
type Setting = [name: string, value: string];

export interface RegistrySettings {
  /** The project's own file. */
  npmrc: Uint8Array | null;
  /** The variables from which its files take a token. */
  tokens: readonly string[];
  translated?: Setting[];
}

function registryOf(scope: string | null, url: string | undefined, token?: string): Setting[] {
  const name = scope ? `${scope.replace(/^@?/, "@")}:registry` : "registry";
  return url ? [[name, url], ...tokenFor(url, token)] : [];
}

function tokenFor(url: string, token: string | undefined): Setting[] {
  return token ? [[`${url.replace(/^https?:/, "").replace(/\/?$/, "/")}:_authToken`, token]] : [];
}

function readYaml<T>(text: string, schema: z.ZodType<T>): T | undefined {
  const document = parseDocument(text);
  return document.errors.length > 0 ? undefined : schema.safeParse(document.toJS()).data;
}

const YarnServer = z.object({ npmRegistryServer: z.string(), npmAuthToken: z.string() }).partial();
const YarnServers = z.record(z.string(), YarnServer).optional();
const YarnFile = YarnServer.extend({ npmScopes: YarnServers, npmRegistries: YarnServers });

function fromYarnBerry(text: string): Setting[] {
  const { npmScopes = {}, npmRegistries = {}, ...main } = readYaml(text, YarnFile) ?? {};
  return [[null, main] as const, ...Object.entries(npmScopes)]
    .flatMap(([scope, server]) => registryOf(scope, server.npmRegistryServer, server.npmAuthToken))
    .concat(Object.entries(npmRegistries).flatMap(([url, { npmAuthToken }]) => tokenFor(url, npmAuthToken)));
}

function fromYarnClassic(text: string): Setting[] {
  const lines = [...text.matchAll(/^"?(?:(@[^:\s]+):)?registry"? +"?([^"\s]+)/gm)];
  return lines.flatMap(([, scope = null, url]) => registryOf(scope, url));
}

const PnpmFile = z.object({ registry: z.string(), registries: z.record(z.string(), z.string()) }).partial();

function fromPnpm(text: string): Setting[] {
  const { registry, registries = {} } = readYaml(text, PnpmFile) ?? {};
  return Object.entries({ default: registry, ...registries }).flatMap(([scope, url]) =>
    registryOf(scope === "default" ? null : scope, url),
  );
}

/** Each registry is on one line, as an address or as an inline table with `url` and `token`. */
function fromBun(text: string): Setting[] {
  return text.split(/^(?=\[)/m).flatMap((table) =>
    [...table.matchAll(/^\s*["']?([@\w.-]+)["']?\s*=\s*(.*)/gm)].flatMap(([, key = "", value = ""]) => {
      const isScope = table.startsWith("[install.scopes]");
      if (!isScope && !(table.startsWith("[install]") && key === "registry")) return [];
      const url = /(?:^|\burl\s*=\s*)["']([^"']+)/.exec(value)?.[1];
      return registryOf(isScope ? key : null, url, /\btoken\s*=\s*["']([^"']+)/.exec(value)?.[1]);
    }),
  );
}

interface Dialect {
  read: (text: string) => Setting[];
  file: string;
  userFile?: string;
  /** The variables that win over the files: a registry's, and its token's. */
  variables: [registry: string, token?: string];
}

function dialectOf(manager: PackageManager): Dialect | null {
  switch (manager.name) {
    case "npm":
      return null;
    case "pnpm":
      return { read: fromPnpm, file: "pnpm-workspace.yaml", variables: ["pnpm_config_registry"] };
    case "yarn":
      return isYarnBerry(manager)
        ? {
            read: fromYarnBerry,
            file: ".yarnrc.yml",
            userFile: ".yarnrc.yml",
            variables: ["YARN_NPM_REGISTRY_SERVER", "YARN_NPM_AUTH_TOKEN"],
          }
        : { read: fromYarnClassic, file: ".yarnrc", userFile: ".yarnrc", variables: ["YARN_REGISTRY"] };
    case "bun":
      return {
        read: fromBun,
        file: "bunfig.toml",
        userFile: ".bunfig.toml",
        variables: ["BUN_CONFIG_REGISTRY", "BUN_CONFIG_TOKEN"],
      };
  }
}

/** They are read from the base: nobody has approved the change's version of them. */
export async function registrySettings(
  clone: Clone,
  base: string,
  { root, packageManager }: Profile,
  env: Environment,
): Promise<RegistrySettings> {
  const committed = (name: string): Promise<Buffer | null> => clone.readFile(base, posix.join(root, name));
  const settings = { npmrc: await committed(".npmrc"), tokens: await projectTokens(clone, base, root) };
  const dialect = dialectOf(packageManager);
  if (!dialect) return settings;
  const { read, file, userFile, variables } = dialect;
  const own = userFile && (await readFile(join(env.HOME ?? "/", userFile), "utf8").catch(() => ""));
  const [registry, token] = variables.map((name) => env[name ?? ""]);
  const texts = [own ?? "", String((await committed(file)) ?? "")];
  return { ...settings, translated: [...texts.flatMap(read), ...registryOf(null, registry, token)] };
}
