import { unescape } from "node:querystring";
import { parseEnv, stripVTControlCharacters } from "node:util";
import { HIDDEN } from "../config/secrets";

/** Shorter values, such as "true" or a port, are everywhere in ordinary output. */
const SHORTEST_SECRET = 6;
/** Test runners cut long values short, so a value is known by its start. */
const KNOWN_BY = 12;
/** A shorter password is hidden only where a connection string has it, or output could no longer be read. */
const SHORTEST_WORD = 3;

/** Where a connection string has its password: after the user's name in a URL, or as one of its settings. */
const PASSWORD_PLACES = [/(?<=\/\/[^\s:@/]*:)(?!\d+\/)[^\s@]+(?=@)/g, /(?<=[?&;\s](?:password|pwd)=)[^\s&;"']+/gi];

/** Gives a function that hides, in what a command printed, the secrets of these files' texts and these variables. */
export function hiderOf(files: readonly string[], variables: readonly string[]): (printed: string) => string {
  const values = [...variables, ...[...files, ...variables].flatMap(valuesIn)];
  const passwords = [...files, ...values].flatMap(passwordsIn);
  const secrets = [...new Set([...values, ...passwords])]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  const short = new Set(passwords.filter(({ length }) => length < SHORTEST_SECRET));
  if (secrets.length + short.size === 0) return (printed) => printed;
  return (printed) => hideShort(hideLong(stripVTControlCharacters(printed), secrets), short);
}

function hideLong(printed: string, secrets: readonly string[]): string {
  let text = printed;
  for (const secret of secrets) {
    const start = secret.slice(0, KNOWN_BY);
    const [before = "", ...pieces] = text.split(start);
    // Values may start alike, as two keys of one service do.
    const endings = secrets.filter((other) => other.startsWith(start)).map((other) => other.slice(start.length));
    const rest = (piece: string): string => piece.slice(Math.max(...endings.map((end) => sharedLength(end, piece))));
    text = [before, ...pieces.map(rest)].join(HIDDEN);
  }
  return text;
}

/** A password such as "test" is left where it is only part of a word or a path. */
function hideShort(printed: string, passwords: ReadonlySet<string>): string {
  let text = printed;
  for (const password of passwords) {
    for (const place of PASSWORD_PLACES) text = text.replace(place, (found) => (found === password ? HIDDEN : found));
    if (password.length < SHORTEST_WORD) continue;
    const literal = password.replace(/\W/g, "\\$&");
    text = text.replace(new RegExp(`(?<![\\w/.-])${literal}(?![\\w/-]|\\.\\w)`, "g"), HIDDEN);
  }
  return text;
}

/** As written, and as a driver reads them. */
function passwordsIn(text: string): string[] {
  const found = PASSWORD_PLACES.flatMap((place) => text.match(place) ?? []);
  return found.flatMap((password) => [password, unescape(password)]);
}

/** The values of an env file; of any other format, the quoted values, those after a colon, and long unbroken words. */
function valuesIn(text: string): string[] {
  const variables = Object.values(parseEnv(text) as Record<string, string>).flatMap((value) => value.split("\n"));
  const others = [/[:=]\s*["']([^"'\n]+)["']/g, /:[ \t]+([^\s"']+)[ \t]*$/gm, /^([\w+/-]{20,}=*)\r?$/gm];
  const found = others.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(([, value]) => value ?? []));
  return [...variables, ...found].map((value) => value.trim());
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
