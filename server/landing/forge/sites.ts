import parseGitUrl from "git-url-parse";
import type { Config } from "../../config/config";
import { variable, type Environment } from "../../config/environment";
import { readKeys, type ForgeKeyName } from "../../config/stored-settings";
import { UserFacingError } from "../../core/base/errors";
import { ForgeKind, type ForgeRepository, type ForgeSite } from "../../core/model/forge";

// Which forge a git address is on. No server is asked.

/** From "KIND:URL", or null. */
export function parseSite(text: string): ForgeSite | null {
  const [, kind, address = ""] = /^(\w+):(.+)$/.exec(text.trim()) ?? [];
  const known = ForgeKind.safeParse(kind?.toLowerCase().replace("forgejo", "gitea")).data;
  const url = URL.parse(address);
  if (!known || !url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) return null;
  return { kind: known, url: url.origin + url.pathname.replace(/(\/api\/v\d)?\/*$/, "") };
}

export const keyNameOf = ({ kind, url }: ForgeSite): ForgeKeyName => `forge:${kind}:${url}`;

export function siteOfEnvironment(env: Environment): ForgeSite | null {
  const given = variable(env, "HOLDPOINT_FORGE");
  const site = given && parseSite(given);
  if (!given || site) return site || null;
  throw new UserFacingError(
    "environment",
    "HOLDPOINT_FORGE must be github:URL, gitlab:URL or gitea:URL, such as gitea:https://git.example.com.",
  );
}

/** Those that have a token in Settings. */
export function savedSites(home: string): ForgeSite[] {
  return Object.entries(readKeys(home)).flatMap(([name, key]) => (key && parseSite(name.replace(/^forge:/, ""))) || []);
}

export interface GitAddress {
  /** Where the host's pages would be. Null for a folder. */
  front: URL | null;
  isWeb: boolean;
  path: string;
}

export function readGitAddress(address: string): GitAddress | null {
  try {
    // git takes "host:path" for ssh, and the parser only does with a user.
    const { protocol, resource, port, pathname } = parseGitUrl(address.replace(/^(?=[\w.-]+:(?!:|\/\/))/, "git@"));
    const path = decodeURIComponent(pathname).replace(/^\/+|\/?(\.git)?\/*$/g, "");
    const isWeb = protocol.startsWith("http");
    if (protocol === "file") return { front: null, isWeb, path };
    // GitHub and GitLab offer ssh on port 443 under these names. A name like "github.com-work" is an ssh alias.
    const host = isWeb ? resource : resource.replace(/^(alt)?ssh\./, "").replace(/^(git(hub|lab)\.com)-[\w-]+$/, "$1");
    return {
      front: new URL(isWeb ? `${protocol}://${host}${port ? `:${port}` : ""}` : `https://${host}`),
      isWeb,
      path,
    };
  } catch {
    // git takes addresses that are no URL, such as those of remote helpers.
    return null;
  }
}

export function kindByName(hostname: string): ForgeKind | null {
  if (!/\.[a-z]+$/i.test(hostname)) return null;
  if (/\bgitlab\b/.test(hostname)) return "gitlab";
  if (/\bgithub\b|\.ghe\.com$/.test(hostname)) return "github";
  return /\b(gitea|forgejo|codeberg)\b/.test(hostname) ? "gitea" : null;
}

/**
 * The project's `own` site comes first, whatever the host. Next is one that has been named for this host, then the host's
 * name, and then HOLDPOINT_FORGE whatever the host.
 */
export function repositoryAt({ home, env }: Config, addresses: readonly string[], own = ""): ForgeRepository | null {
  const named = siteOfEnvironment(env);
  const sites = [...(named ? [named] : []), ...savedSites(home)];
  const read = addresses.flatMap((address) => readGitAddress(address) ?? []);
  const byHost = (at: GitAddress): ForgeSite | undefined => sites.find((site) => holds(site, at));
  const byName = ({ front }: GitAddress): ForgeSite | null => {
    const kind = front && kindByName(front.hostname);
    return kind && { kind, url: front.origin };
  };
  for (const siteOf of [() => parseSite(own), byHost, byName, () => named]) {
    for (const address of read) {
      const site = siteOf(address);
      const path = site && pathOn(site, address);
      if (path) return { ...site, path };
    }
  }
  return null;
}

function holds({ url }: ForgeSite, { front, isWeb, path }: GitAddress): boolean {
  return isWeb ? `${front?.origin}/${path}`.startsWith(`${url}/`) : new URL(url).hostname === front?.hostname;
}

function pathOn(site: ForgeSite, address: GitAddress): string | null {
  const { pathname } = new URL(`${site.url}/`);
  const whole = `/${address.path}`;
  const parts = (address.isWeb && whole.startsWith(pathname) ? whole.slice(pathname.length) : address.path).split("/");
  if (parts.length < 2) return null;
  return (site.kind === "gitlab" && address.front ? parts : parts.slice(-2)).join("/");
}

/** The number in a link to one of this repository's issues or pull requests, or null. */
export function numberIn(link: string, { url, path }: ForgeRepository, what: "issue" | "pull"): number | null {
  const { origin = "", pathname = "" } = URL.parse(link.trim()) ?? {};
  const start = `${url}/${path}/`.toLowerCase();
  const page = (origin + pathname).toLowerCase();
  const pattern =
    what === "issue"
      ? /^(?:-\/)?(?:issues|work_items)\/(\d{1,9})(\/|$)/
      : /^(?:-\/)?(?:pulls?|merge_requests)\/(\d{1,9})(\/|$)/;
  const [, number] = (page.startsWith(start) && pattern.exec(page.slice(start.length))) || [];
  return number ? Number(number) : null;
}
