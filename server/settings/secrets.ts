import { variable, type Environment } from "./environment";
import { KEY_VARIABLES } from "./model-connection";
import { readKeys } from "./stored-settings";
import { readToken } from "./token";

export const HIDDEN = "[hidden]";

/** Local servers take any key, and people give them words such as "ollama", which are in ordinary text too. */
const SHORTEST_SECRET = 20;

/** Holdpoint's own secrets: the models' keys, the webhook's address and the sign-in token. */
export function ownSecrets(home: string, env: Environment): string[] {
  const fromEnvironment = Object.values(KEY_VARIABLES).flatMap((names) => names.map((name) => variable(env, name)));
  return [...fromEnvironment, ...Object.values(readKeys(home)), readToken(home)].flatMap((secret) =>
    secret && secret.length >= SHORTEST_SECRET ? [secret] : [],
  );
}

/** A text, or JSON data, with each secret in it hidden. */
export function withoutSecrets<T>(value: T, secrets: readonly string[]): T {
  const json = JSON.stringify(value);
  if (!secrets.some((secret) => json.includes(JSON.stringify(secret).slice(1, -1)))) return value;
  return JSON.parse(json, (_key, part: unknown) =>
    typeof part === "string" ? secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), part) : part,
  ) as T;
}
