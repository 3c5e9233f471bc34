const PARAMETER = /(\/?\[\[[^\]]+\]\]|\[[^\]]+\])/;

const pathnameOf = (path: string): string => path.replace(/[?#].*/s, "").replace(/(?<=.)\/$/, "");

/** The one path that a route has with no parameter given, or null if it needs one. */
export function plainPath(pattern: string): string | null {
  const path = pattern.replace(/\/?\[\[[^\]]+\]\]/g, "") || "/";
  return path.includes("[") ? null : encodeURI(path);
}

function matcherOf(pattern: string): RegExp {
  const parts = pattern.split(PARAMETER).map((part, index) => {
    if (index % 2 === 0) return encodeURI(part).replace(/[^\w/%-]/g, "\\$&");
    const value = part.includes("...") ? ".+" : "[^/]+";
    return part.includes("[[") ? `(?:${part.startsWith("/") ? "/" : ""}${value})?` : value;
  });
  return new RegExp(`^(?:${parts.join("")})/?$`);
}

/** Frameworks prefer a fixed segment to a parameter, and that to the rest of a path, from left to right. */
function precedenceOf(pattern: string): string {
  const rank = (segment: string): number => (segment.includes("[...") ? 2 : Number(segment.includes("[")));
  return pattern.split("/").map(rank).join("");
}

/** Finds addresses for routes with parameters, among those that the running app itself has given. */
export class Addresses {
  private readonly routes: { pattern: string; matcher: RegExp }[];
  /** By route. Only the first for each is kept, so that a long list of links leads to one visit. */
  private readonly known = new Map<string, string>();

  constructor(patterns: readonly string[]) {
    this.routes = patterns
      .toSorted((a, b) => precedenceOf(a).localeCompare(precedenceOf(b)))
      .map((pattern) => ({ pattern, matcher: matcherOf(pattern) }));
  }

  routeOf(path: string): string | undefined {
    const pathname = pathnameOf(path);
    return this.routes.find(({ matcher }) => matcher.test(pathname))?.pattern;
  }

  learn(paths: readonly string[]): void {
    for (const path of paths) {
      const route = this.routeOf(path);
      if (route && !this.known.has(route)) this.known.set(route, pathnameOf(path));
    }
  }

  /** A link to `/posts/7` also tells where `/posts/[id]/edit` is. */
  pathOf(pattern: string): string | null {
    const direct = plainPath(pattern) ?? this.known.get(pattern);
    if (direct) return direct;
    const segments = pattern.split("/");
    const needed = segments.findLastIndex((segment) => /(?<!\[)\[(?!\[)/.test(segment)) + 1;
    const start = segments.slice(0, needed).join("/");
    if (/\[[.[]/.test(start)) return null;
    const [, relative] = [...this.known].find(([route]) => `${route}/`.startsWith(`${start}/`)) ?? [];
    if (!relative) return null;
    const rest = plainPath(["", ...segments.slice(needed)].join("/")) ?? "";
    return pathnameOf(relative.split("/", needed).join("/") + rest);
  }

  /** The page that is likeliest to link to this route, and has not been visited. */
  nextToVisit(wanted: string, visited: ReadonlySet<string>): string | undefined {
    const candidates = [{ pattern: "/" }, ...this.routes].flatMap(({ pattern }) => {
      const path = this.pathOf(pattern);
      if (!path || visited.has(path)) return [];
      const isParent = pattern === "/" || wanted.startsWith(`${pattern}/`);
      return isParent || this.known.has(pattern) ? [{ path, score: isParent ? pattern.length : 0 }] : [];
    });
    return candidates.sort((a, b) => b.score - a.score)[0]?.path;
  }
}
