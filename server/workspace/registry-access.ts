import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pickVariables, type Environment } from "../config/environment";
import type { Clone } from "../repository/clone";
import type { Mount } from "../sandbox/command";

// Not every npm_config_ variable: `npm start` exports some, such as the prefix, that describe Holdpoint itself.
const NPM_SETTING = /^p?npm_config_(registry|cafile|strict.ssl|proxy|https.proxy|noproxy|omit.lockfile.*|@.*|\/\/.*)$/i;
const OTHER_SETTING = /^(YARN_(REGISTRY|NPM_\w+|HTTPS?_PROXY)|BUN_CONFIG_(REGISTRY|TOKEN))$/;
const NETWORK_SETTING = /^((https?|no|all)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i;
const OTHER_FILES = [".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/auth.ini"];

const PROJECT_FILES = [".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml"];
// A repository that could name any variable could have a model's key sent to its registry.
const REGISTRY_TOKEN = /^(NODE_AUTH_TOKEN|(\w+_)?(NPM|REGISTRY|PACKAGES?|ARTIFACTORY|NEXUS|CODEARTIFACT)_\w+)$/;

/** The variables that a commit's own settings files use for a registry, as in `_authToken=${NPM_TOKEN}`. */
export function projectTokens(clone: Clone, commit: string, root: string): Promise<string[]> {
  return clone.remember(["tokens", commit, root], async () => {
    const files = await clone.readFiles(
      commit,
      PROJECT_FILES.map((name) => join(root, name)),
    );
    return variablesIn([...files.values()].join("\n")).filter((name) => REGISTRY_TOKEN.test(name));
  });
}

/** yarn refuses to run even a script while its settings name a variable that is unset. */
export function blankTokens(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, ""]));
}

function variablesIn(settings: string): string[] {
  return [...settings.matchAll(/\$\{?(\w+)/g)].flatMap(([, name]) => name ?? []);
}

export interface RegistryAccess {
  env: Record<string, string>;
  mounts: Mount[];
  /** The text of the user's settings files. */
  settings: string;
  /** The files of certificates that they name. */
  certificates: string[];
}

/** The user's registry, proxy and certificate settings. Only a download gets them, and it runs no scripts. */
export function registryAccess(environment: Environment, tokens: readonly string[] = []): RegistryAccess {
  const home = environment.HOME ?? "/";
  const npmrc = environment.npm_config_userconfig ?? environment.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc");
  const files = [npmrc, ...OTHER_FILES.map((name) => join(home, name))].filter((path) => existsSync(path));
  const settings = files.map((path) => readFileSync(path, "utf8")).join("\n");
  const mentioned = [...variablesIn(settings), ...tokens];
  const env = pickVariables(
    environment,
    (name) =>
      [NPM_SETTING, OTHER_SETTING, NETWORK_SETTING].some((pattern) => pattern.test(name)) || mentioned.includes(name),
  );
  const forPnpm = Object.entries(env).flatMap(([name, value]) =>
    /^npm_config_/i.test(name) ? [[`p${name.toLowerCase()}`, value] as const] : [],
  );
  const certificates = [
    env.NODE_EXTRA_CA_CERTS,
    env.npm_config_cafile,
    /^\s*cafile\s*=\s*"?([^"\r\n]+)/m.exec(settings)?.[1],
    env.SSL_CERT_FILE,
  ].flatMap((path) => path || []);
  return {
    // yarn and bun look for their settings only in the home folder. In the sandbox, it holds nothing but these files.
    env: {
      ...Object.fromEntries(forPnpm),
      ...env,
      HOME: home,
      npm_config_userconfig: npmrc,
      pnpm_config_userconfig: npmrc,
    },
    mounts: [...files, ...certificates].map((path) => ({ kind: "read", path })),
    settings,
    certificates,
  };
}
