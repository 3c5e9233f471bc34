import { posix } from "node:path";

/** How an app's files become pages. A `single` app has one page, and any routing happens in its code. */
export type Routing = "next" | "sveltekit" | "nuxt" | "astro" | "single";

/** A page of the app. */
export interface Route {
  /** With parameters written as `[id]`, `[...rest]`, `[[optional]]` or `[[...rest]]`. */
  pattern: string;
  /** The page's own file, and then those that the framework wraps around it. From the app's folder. */
  files: string[];
}

const ROUTINGS: [dependency: string, Routing][] = [
  ["next", "next"],
  ["@sveltejs/kit", "sveltekit"],
  ["nuxt", "nuxt"],
  ["astro", "astro"],
];

export function routingOf(dependencies: Readonly<Record<string, string>>): Routing {
  return ROUTINGS.find(([name]) => name in dependencies)?.[1] ?? "single";
}

interface Convention {
  /** Its group is the route, as folders and a file's name give it. */
  page: RegExp;
  /** Paths that look like pages, and are none. */
  except?: RegExp;
  /** Whether a file is part of a page that doesn't import it. */
  wraps?: (file: string, page: string) => boolean;
}

const isAbove = (file: string, page: string): boolean => page.startsWith(`${posix.dirname(file)}/`);
const withoutSlots = (path: string): string => path.replace(/\/@[^/]+/g, "");

const CONVENTIONS: Record<Routing, Convention[]> = {
  next: [
    {
      page: /^(?:src\/)?app(\/.*)?\/page\.(?:[jt]sx?|mdx?)$/,
      // Private folders, and routes that show only within another page.
      except: /\/(_|\(\.+\))/,
      wraps: (file, page) =>
        /\/(layout|template|default)\.[jt]sx?$/.test(file) && isAbove(withoutSlots(file), withoutSlots(page)),
    },
    {
      page: /^(?:src\/)?pages(\/.+)\.(?:[jt]sx?|mdx?)$/,
      except: /^(src\/)?pages\/(api[/.]|_|(404|500)\.)|\.(d|test|spec|stories)\.\w+$/,
      wraps: (file) => /^(src\/)?pages\/_(app|document)\.[jt]sx?$/.test(file),
    },
  ],
  sveltekit: [
    {
      page: /^src\/routes(\/.*)?\/\+page(?:@[^/]*)?\.(?:svelte|md|svx)$/,
      wraps: (file, page) =>
        /\/\+layout[.@][^/]*$/.test(file)
          ? isAbove(file, page)
          : /\/\+page\.[^/]*$/.test(file) && posix.dirname(file) === posix.dirname(page),
    },
  ],
  nuxt: [
    {
      page: /^(?:app\/|src\/)?pages(\/.+?)(?:\.client|\.server)?\.vue$/,
      wraps: (file, page) => /^(app\/|src\/)?app\.vue$/.test(file) || page.startsWith(file.replace(/\.vue$/, "/")),
    },
  ],
  astro: [{ page: /^src\/pages(\/.+)\.(?:astro|mdx?|html)$/, except: /\/_|^src\/pages\/(404|500)\./ }],
  single: [],
};

/** `paths` are the app's files, from its folder. */
export function routesIn(routing: Routing, paths: readonly string[]): Route[] {
  const byPattern = new Map<string, string[]>();
  for (const { page, except, wraps } of CONVENTIONS[routing]) {
    const pages = paths.filter((path) => page.test(path) && !except?.test(path));
    const roots = [...new Set(pages.map((path) => path.slice(0, path.indexOf("/") + 1)))];
    const near = paths.filter((path) => !path.includes("/") || roots.some((root) => path.startsWith(root)));
    for (const path of pages) {
      const pattern = patternOf(page.exec(path)?.[1] ?? "", routing, path);
      const around = wraps ? near.filter((file) => file !== path && wraps(file, path)) : [];
      byPattern.set(pattern, [...(byPattern.get(pattern) ?? []), path, ...around]);
    }
  }
  return [...byPattern].map(([pattern, files]) => ({ pattern, files }));
}

function patternOf(written: string, routing: Routing, file: string): string {
  // Where a file's own name is part of the route, "index" stands for its folder.
  const named = file.startsWith(`${posix.dirname(file)}/index.`) ? written.replace(/\/index$/, "") : written;
  const folders = (routing === "next" ? withoutSlots(named) : named).split("/");
  const segments = folders.filter((folder) => folder && !/^\(.*\)$/.test(folder));
  const pattern = `/${segments.join("/")}`.replace(/=\w+\]/g, "]");
  // Only Next.js wants at least one segment for a rest parameter.
  return routing === "next" ? pattern : pattern.replace(/(?<!\[)\[\.\.\.\w+\]/g, "[$&]");
}
