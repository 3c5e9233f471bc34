import { variable } from "../config/environment";
import { ownSecrets } from "../config/secrets";
import { UserFacingError } from "../core/base/errors";
import type { Machine } from "./machine";

/** The variables of Holdpoint's own environment that a project's Settings name for its tests. */
export function passedVariables(
  { home, env }: Pick<Machine, "home" | "env">,
  names: readonly string[] = [],
): Record<string, string> {
  const refuse = (name: string, why: string): never => {
    throw new UserFacingError(
      "environment",
      `${name} is to be passed to the tests, but ${why} the project's Settings.`,
    );
  };
  return Object.fromEntries(
    names.map((name) => {
      const value =
        variable(env, name) ?? refuse(name, "Holdpoint was started without it: set it and restart, or take it out of");
      if (ownSecrets(home, env).some((secret) => value.includes(secret)))
        refuse(name, "it holds a secret of Holdpoint's own: give the tests another, or take it out of");
      return [name, value];
    }),
  );
}
