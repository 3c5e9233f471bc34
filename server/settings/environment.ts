import { resolve } from "node:path";
import envPaths from "env-paths";
import untildify from "untildify";

/** Passed in, never read from `process`, so that nothing picks up a variable by accident. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** An empty variable counts as unset, as it does for most programs. */
export function variable(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

export function dataFolder(env: Environment): string {
  return resolve(untildify(variable(env, "HOLDPOINT_HOME") ?? envPaths("holdpoint", { suffix: "" }).data));
}

export function pickVariables(env: Environment, wanted: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined && wanted(entry[0])),
  );
}
