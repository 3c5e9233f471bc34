import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Mount } from "../sandbox/command";
import { pickVariables, type Environment } from "../settings/environment";

// Not every npm_config_ variable: `npm start` exports some, such as the prefix, that describe Holdpoint itself.
const NPM_SETTING = /^npm_config_(registry|cafile|strict.ssl|proxy|https.proxy|noproxy|omit.lockfile.*|@.*|\/\/.*)$/i;
const NETWORK_SETTING = /^((https?|no|all)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i;

export interface RegistryAccess {
  env: Record<string, string>;
  mounts: Mount[];
}

/** The user's registry, proxy and certificate settings. Only a download gets them, and it runs no scripts. */
export function registryAccess(environment: Environment): RegistryAccess {
  const npmrc =
    environment.npm_config_userconfig ?? environment.NPM_CONFIG_USERCONFIG ?? join(environment.HOME ?? "/", ".npmrc");
  const settings = existsSync(npmrc) ? readFileSync(npmrc, "utf8") : "";
  const mentioned = [...settings.matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  const env = pickVariables(
    environment,
    (name) => NPM_SETTING.test(name) || NETWORK_SETTING.test(name) || mentioned.includes(name),
  );
  const certificates = [
    env.NODE_EXTRA_CA_CERTS,
    env.SSL_CERT_FILE,
    env.npm_config_cafile,
    /^\s*cafile\s*=\s*"?([^"\r\n]+)/m.exec(settings)?.[1],
  ];
  return {
    env: { ...env, npm_config_userconfig: npmrc },
    mounts: [npmrc, ...certificates].flatMap((path) => (path ? [{ kind: "read" as const, path }] : [])),
  };
}
