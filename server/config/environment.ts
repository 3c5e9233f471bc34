import { existsSync } from "node:fs";
import { resolve } from "node:path";
import envPaths from "env-paths";
import untildify from "untildify";
import { UserFacingError } from "../core/base/errors";

/** Passed in, never read from `process`, so that nothing picks up a variable by accident. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** An empty variable counts as unset, as it does for most programs. */
export function variable(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

export function dataFolder(env: Environment): string {
  return resolve(untildify(variable(env, "HOLDPOINT_HOME") ?? usualDataFolder()));
}

function usualDataFolder(): string {
  const usual = envPaths("holdpoint", { suffix: "" }).data;
  // On macOS that lies in "Application Support", and node-gyp can't compile under a path with a space.
  return process.platform === "darwin" && !existsSync(usual) ? "~/.local/share/holdpoint" : usual;
}

export function pickVariables(env: Environment, wanted: (name: string) => boolean): Record<string, string> {
  const picked: Record<string, string> = {};
  // Names first, since each value that is read from the process's environment is a search through all of it.
  for (const name of Object.getOwnPropertyNames(env).filter(wanted)) {
    const value = env[name];
    if (value !== undefined) picked[name] = value;
  }
  return picked;
}

/** Set for a team. Plain DATABASE_URL is ignored, since it belongs to the user's own app. */
export function databaseUrl(env: Environment): string | undefined {
  const url = variable(env, "HOLDPOINT_DATABASE_URL");
  if (url === undefined || /^postgres(ql)?:\/\//.test(url)) return url;
  throw new UserFacingError(
    "environment",
    "HOLDPOINT_DATABASE_URL must be PostgreSQL's, such as postgresql://holdpoint:PASSWORD@localhost/holdpoint.",
  );
}

export function requireDatabaseUrl(env: Environment): string {
  const url = databaseUrl(env);
  if (url) return url;
  throw new UserFacingError(
    "environment",
    "This is for a team: set HOLDPOINT_DATABASE_URL to its PostgreSQL database.",
  );
}

/** Where people reach a Holdpoint that is not on their own machine. */
export function serverUrl(env: Environment): string | undefined {
  const given = variable(env, "HOLDPOINT_URL");
  if (given === undefined) return undefined;
  const url = URL.parse(given);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new UserFacingError(
    "environment",
    "HOLDPOINT_URL must be a server's address with no path, such as https://holdpoint.example.com.",
  );
}

/** Whether this process gathers evidence and takes pictures beside reviews. */
export function doesErrands(env: Environment): boolean {
  const given = variable(env, "HOLDPOINT_EVIDENCE") ?? "on";
  if (given === "on" || given === "off") return given === "on";
  throw new UserFacingError("environment", 'HOLDPOINT_EVIDENCE must be "on" or "off".');
}
