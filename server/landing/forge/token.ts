import { execa } from "execa";
import type { Config } from "../../config/config";
import { pickVariables, variable, type Environment } from "../../config/environment";
import { readKeys } from "../../config/stored-settings";
import type { ForgeSite } from "../../core/model/forge";
import { keyNameOf, siteOfEnvironment } from "./sites";

const PATIENCE_MS = 10_000;
const NO_HOST = "nowhere.invalid";

/** What `gh` and `glab` need to find their own logins. Each would give a token from its variables for any host. */
const FOR_LOGINS = /^(PATH|HOME|USER|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(GH|GLAB)_CONFIG_DIR)$/;

export interface ForgeToken {
  token: string;
  from: "HOLDPOINT_FORGE_TOKEN" | "Settings" | "gh" | "glab";
}

/** The variable is for the host of HOLDPOINT_FORGE. Without that, it is for the public forge whose prefix it has. */
function hostOfVariable(env: Environment, token: string): string | null {
  const named = siteOfEnvironment(env);
  if (named) return named.url;
  if (/^(gh[a-z]|github_pat)_/.test(token)) return "https://github.com";
  return token.startsWith("glpat-") ? "https://gitlab.com" : null;
}

export function givenToken({ home, env }: Config, site: ForgeSite): ForgeToken | null {
  const token = variable(env, "HOLDPOINT_FORGE_TOKEN");
  if (token && hostOfVariable(env, token) === site.url) return { token, from: "HOLDPOINT_FORGE_TOKEN" };
  const saved = readKeys(home)[keyNameOf(site)];
  return saved ? { token: saved, from: "Settings" } : null;
}

/** The user's login to this very host. Both programs know a host only over HTTPS. */
export async function tokenOfLogin(env: Environment, { kind, url }: ForgeSite): Promise<ForgeToken | null> {
  const { protocol, host } = new URL(url);
  if (kind === "gitea" || protocol !== "https:") return null;
  if (kind === "github") {
    const token = await printedBy(env, "gh", ["auth", "token", "--hostname", host]);
    return token ? { token, from: "gh" } : null;
  }
  const ask = (name: string): Promise<string | null> =>
    printedBy(env, "glab", ["config", "get", "token", "--host", name]);
  const token = await ask(host);
  // For a host that it has no login to, glab gives the token that is set for no host in particular.
  return token && token !== (await ask(NO_HOST)) ? { token, from: "glab" } : null;
}

async function printedBy(env: Environment, program: string, args: string[]): Promise<string | null> {
  const { failed, stdout } = await execa(program, args, {
    cwd: "/",
    env: pickVariables(env, (name) => FOR_LOGINS.test(name)),
    extendEnv: false,
    stdin: "ignore",
    timeout: PATIENCE_MS,
    reject: false,
  });
  return !failed && /^\S+$/.test(stdout.trim()) ? stdout.trim() : null;
}

export function howToGiveToken(env: Environment, { kind, url }: ForgeSite): string {
  const login = { github: ', or run "gh auth login"', gitlab: ', or run "glab auth login"', gitea: "" }[kind];
  const variables = variable(env, "HOLDPOINT_FORGE_TOKEN")
    ? `set HOLDPOINT_FORGE=${kind}:${url} if HOLDPOINT_FORGE_TOKEN is for that host`
    : `set HOLDPOINT_FORGE=${kind}:${url} and HOLDPOINT_FORGE_TOKEN`;
  return `Holdpoint has no token for ${url}: give one on the project's page in Settings, or ${variables}${login}.`;
}
