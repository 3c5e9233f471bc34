import parseGitUrl from "git-url-parse";
import { UserFacingError } from "../core/base/errors";
import { isRemoteUrl, unquoted } from "../core/base/location";
import { locateRepository } from "./repository";

/** For any other scheme, git would start a program named after it. */
const SCHEMES = ["https", "http", "ssh", "git", "file"];
const USUAL_PORTS = ["22", "80", "443", "9418"];

/** A project's location from what a person types or pastes: a remote's URL, or the root of a repository's folder. */
export async function locateProject(typed: string): Promise<string> {
  const text = unquoted(typed).trim();
  if (text.startsWith("-"))
    reject("That starts with a dash, which git would take for an option: give a URL, or a folder's whole path.");
  if (/^[a-z0-9][a-z0-9+.-]*::/i.test(text))
    reject("That address would have git run a remote helper: give an https://, ssh:// or git@host:path URL.");
  return isRemoteUrl(text) ? checkedUrl(text) : locateRepository(typed);
}

/** No message repeats the URL, since it may hold a secret. */
function checkedUrl(text: string): string {
  const url = text.replace(/^[^:@]+(?=:\/\/)/, (scheme) => scheme.toLowerCase()).replace(/(?<=[^/])\/+$/, "");
  const [, scheme = "", authority = ""] = /^([^:@]+):\/\/([^/]*)/.exec(url) ?? /^()([^@]*@[^:]*)/.exec(url) ?? [];
  const isWeb = scheme.startsWith("http");
  if (scheme && !SCHEMES.includes(scheme))
    reject(`Holdpoint doesn't speak ${scheme}://: give an https://, ssh:// or git@host:path URL.`);
  // The location is stored, shown on pages and printed by commands.
  if (isWeb ? authority.includes("@") || url.includes("?") : /:.*@/.test(authority))
    reject("That URL holds a user, password or token: take it out, and use a git credential helper or ssh.");
  if (/(^|@)-/.test(authority))
    reject("That URL's user or host starts with a dash, which ssh would take for an option: correct it.");
  if (/\p{Cc}/u.test(url) || (scheme !== "file" && /\s/.test(url)) || !addressOf(url))
    reject('That URL names no repository: give the one that you would give to "git clone".');
  return url;
}

function reject(message: string): never {
  throw new UserFacingError("usage", message);
}

/** Whether two URLs name one repository, by whichever protocol, and with or without ".git". It asks no server. */
export function sameRepository(a: string, b: string): boolean {
  const one = addressOf(a);
  const other = addressOf(b);
  if (!one || !other) return a === b;
  // A server's ssh and https ports differ, but two ports of one protocol are two servers.
  const isOneServer = one.host === other.host && (one.protocol !== other.protocol || one.port === other.port);
  return isOneServer && one.path === other.path;
}

function addressOf(url: string): { protocol: string; host: string; port: string; path: string } | null {
  try {
    const { protocol, resource, port, pathname } = parseGitUrl(url);
    const path = decodeURIComponent(pathname).replace(/^\/+|\/?(\.git)?\/*$/g, "");
    if (!path) return null;
    if (protocol === "file") return { protocol, host: "", port: "", path };
    return {
      protocol,
      // GitHub and GitLab offer ssh on port 443 under these names. Like other hosts, they ignore a path's case.
      host: resource.toLowerCase().replace(/^(alt)?ssh\./, ""),
      port: !port || USUAL_PORTS.includes(String(port)) ? "" : String(port),
      path: path.toLowerCase(),
    };
  } catch {
    // The parser's way to say that it is no URL.
    return null;
  }
}
