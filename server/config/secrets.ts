import { unescape } from "node:querystring";
import { variable, type Environment } from "./environment";
import { KEY_VARIABLES } from "./model-connection";
import { readKeys } from "./stored-settings";
import { readToken } from "./token";

export const HIDDEN = "[hidden]";

/** Local servers take any key, and people give them words such as "ollama", which are in ordinary text too. */
const SHORTEST_SECRET = 20;

const SECRET_VARIABLES = [
  ...Object.values(KEY_VARIABLES).flat(),
  "HOLDPOINT_TOKEN",
  "HOLDPOINT_FORGE_TOKEN",
  "HOLDPOINT_SECRET",
  "HOLDPOINT_OIDC_CLIENT_SECRET",
];

/** Holdpoint's own secrets: the models' keys, the forges' tokens, the webhook's address, and what signs in to it or to its database. */
export function ownSecrets(home: string, env: Environment): string[] {
  const fromEnvironment = SECRET_VARIABLES.map((name) => variable(env, name));
  // Not the whole address, whose start and end are in any project that uses PostgreSQL.
  const database = URL.parse(variable(env, "HOLDPOINT_DATABASE_URL") ?? "");
  const passwords = database
    ? [database.password, unescape(database.password), database.searchParams.get("password")]
    : [];
  return [...fromEnvironment, ...passwords, ...Object.values(readKeys(home)), readToken(home)].flatMap((secret) =>
    secret && secret.length >= SHORTEST_SECRET ? [secret] : [],
  );
}

/** How Holdpoint marks where it has cut a text. A secret may have been cut in two there. */
const CUT = /(\n\[… [^\]\n]{1,60} …\]\n|…)/;
const SHORTEST_PART = 8;

function hide(text: string, secret: string): string {
  const lengths = Array.from({ length: secret.length - SHORTEST_PART }, (_, less) => secret.length - 1 - less);
  const pieces = text.replaceAll(secret, HIDDEN).split(CUT);
  const hidden = pieces.map((piece, index) => {
    const tail = index > 0 ? lengths.find((length) => piece.startsWith(secret.slice(-length))) : undefined;
    const head =
      index < pieces.length - 1 ? lengths.find((length) => piece.endsWith(secret.slice(0, length))) : undefined;
    return (tail ? HIDDEN : "") + piece.slice(tail, head && -head) + (head ? HIDDEN : "");
  });
  return hidden.join("");
}

/** A text, or JSON data, with each secret in it hidden. */
export function withoutSecrets<T>(value: T, secrets: readonly string[]): T {
  const json = JSON.stringify(value);
  const occurs = (part: string): boolean => json.includes(JSON.stringify(part).slice(1, -1));
  const found = secrets.filter((secret) => [secret.slice(0, SHORTEST_PART), secret.slice(-SHORTEST_PART)].some(occurs));
  if (found.length === 0) return value;
  return JSON.parse(json, (_key, part: unknown) => (typeof part === "string" ? found.reduce(hide, part) : part)) as T;
}
