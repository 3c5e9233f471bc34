import { posix } from "node:path";
import type { Candidate } from "../../core/model/verdict";
import { isFixture, isTestFile } from "../../findings/test-files";
import { ImportGraph } from "../../gate/import-graph";
import { isCode, isInert, isWithin } from "../../gate/paths";
import { differingPaths, type Clone } from "../../repository/clone";
import { detectPreview } from "../../repository/profile/detect-preview";
import { dependenciesOf, readPackages } from "../../repository/profile/packages";
import { expandCommand } from "../../repository/profile/scripts";
import type { Snapshot } from "../../workspace/workspace";
import { plainPath } from "./addresses";
import { routesIn, routingOf, type Route, type Routing } from "./routes";

export interface AffectedPage {
  route: string;
  /** The changed file that is nearest to it. */
  file: string;
}

export interface Site {
  /** The routes that each side has. Both are empty for an app whose files don't tell. */
  routes: { before: string[]; after: string[] };
  /** The likeliest to look different come first. */
  affected: AffectedPage[];
}

/** Files that act on pages which don't import them, from the app's folder. */
const EVERYWHERE = [
  /\.(css|s[ac]ss|less|styl|pcss)$/,
  /^(package\.json|(next|nuxt|astro|svelte|vite|tailwind|postcss|uno)\.config\.\w+)$/,
  /^(src\/|app\/)?(public|static|assets|messages|locales?|i18n|content|data|layouts|plugins|middleware|server)\//,
  /^(src\/|app\/)?((middleware|proxy|hooks(\.\w+)?|app\.config)\.[jt]s|app\.(html|vue)|index\.html)$/,
  // What a page asks its own server for.
  /^(src\/)?(app\/.*\/route|pages\/api\/.*|routes\/.*\+server)\.[jt]s$/,
];
const NUXT_AUTO_IMPORTS = /^(app\/|src\/)?(components|composables|utils|stores)\//;

/** More steps than any chain of imports has, so that pages which such a file may affect come last. */
const FAR = 1000;

interface Reach {
  steps: number;
  /** The changed file from which the steps are counted. */
  file: string;
}

/** Where the preview command starts its server. One such as `turbo dev` doesn't tell, and stands for the usual app. */
export async function appFolder(clone: Clone, { base, profile }: Snapshot): Promise<string> {
  const folder = (await expandCommand(clone, base, profile.preview ?? "", profile.root)).at(-1)?.cwd ?? profile.root;
  const packages = await readPackages(clone, base, profile.root);
  return (folder === profile.root && detectPreview(packages).at(-1)?.cwd) || folder;
}

/** The pages of the app in `folder` that a change may have altered. */
export async function surveySite(clone: Clone, candidate: Candidate, folder: string): Promise<Site> {
  const { byFolder, top } = await readPackages(clone, candidate.tree);
  const routing = routingOf(dependenciesOf(byFolder.get(folder) ?? top));
  const pathsIn = async (tree: string): Promise<string[]> => [...(await clone.listFiles(tree)).keys()];
  const inApp = (paths: string[]): string[] =>
    paths.filter((path) => isWithin(folder, path)).map((path) => posix.relative(folder, path));
  const [old, present] = [await pathsIn(candidate.base), await pathsIn(candidate.tree)];
  const [before, after] = [routesIn(routing, inApp(old)), routesIn(routing, inApp(present))];
  const routes = { before: before.map(({ pattern }) => pattern), after: after.map(({ pattern }) => pattern) };

  const changed = differingPaths(await clone.listFiles(candidate.base), await clone.listFiles(candidate.tree));
  const graph = await ImportGraph.read(clone, candidate, changed);
  const importers = importersIn(graph, present);
  if (routing === "nuxt") await addAutoImports(importers, clone, candidate.tree, folder, present);
  const reached = spread(changed, importers);

  const isGlobal = (path: string): boolean =>
    isWithin(folder, path) &&
    ![isTestFile, isFixture].some((is) => is(path)) &&
    actsEverywhere(routing, after, posix.relative(folder, path), importers.has(path));
  const [, anywhere] = [...reached].find(([path]) => isGlobal(path)) ?? [];
  if (before.length + after.length === 0)
    return { routes, affected: anywhere ? [{ route: "/", file: anywhere.file }] : [] };

  const nearest = new Map<string, Reach>();
  for (const { pattern, files } of [...after, ...before]) {
    // A layout is on many pages, so those whose own file is as near come before them.
    const reaches = files.flatMap((path, index) => {
      const reach = reached.get(posix.join(folder, path));
      return reach ? [{ ...reach, steps: reach.steps + (index === 0 ? 0 : 0.5) }] : [];
    });
    const others = [nearest.get(pattern) ?? [], anywhere ? { ...anywhere, steps: FAR } : []].flat();
    const [best] = [...reaches, ...others].sort((a, b) => a.steps - b.steps);
    if (best) nearest.set(pattern, best);
  }
  const affected = [...nearest].sort(([a, first], [b, second]) => first.steps - second.steps || simplerFirst(a, b));
  return { routes, affected: affected.map(([route, { file }]) => ({ route, file })) };
}

function actsEverywhere(routing: Routing, routes: readonly Route[], path: string, isImported: boolean): boolean {
  if (routes.length === 0) return !isInert(path);
  // What is imported acts through its importers.
  if (isImported) return false;
  return EVERYWHERE.some((kind) => kind.test(path)) || (routing === "nuxt" && NUXT_AUTO_IMPORTS.test(path));
}

function importersIn(graph: ImportGraph, paths: readonly string[]): Map<string, string[]> {
  const importers = new Map<string, string[]>();
  for (const path of paths.filter((each) => !isTestFile(each) || /(^|\/)(app|pages|routes)\//.test(each)))
    for (const target of graph.importsOf(path)) link(importers, target, path);
  return importers;
}

function link(importers: Map<string, string[]>, target: string, importer: string): void {
  const known = importers.get(target);
  if (known) known.push(importer);
  else importers.set(target, [importer]);
}

/** Nuxt imports a component or a composable wherever its name stands. */
async function addAutoImports(
  importers: Map<string, string[]>,
  clone: Clone,
  tree: string,
  folder: string,
  paths: readonly string[],
): Promise<void> {
  const simplify = (text: string): string => text.toLowerCase().replaceAll("-", "");
  const code = paths.filter((path) => isWithin(folder, path) && isCode(path) && !isTestFile(path));
  const texts = [...(await clone.readFiles(tree, code))].map(([path, bytes]) => ({
    path,
    text: simplify(bytes.toString()),
  }));
  for (const target of code.filter((path) => NUXT_AUTO_IMPORTS.test(posix.relative(folder, path)))) {
    const name = simplify(posix.basename(target.replace(/(\/index)?\.[^/]*$/, "")));
    for (const { path, text } of texts) if (path !== target && text.includes(name)) link(importers, target, path);
  }
}

/** The changed files and all that import them, nearest first. */
function spread(changed: readonly string[], importers: ReadonlyMap<string, string[]>): Map<string, Reach> {
  const reached = new Map(changed.map((file) => [file, { steps: 0, file }]));
  // A map's iterator also visits what is added on the way.
  for (const [path, { steps, file }] of reached)
    for (const importer of importers.get(path) ?? [])
      if (!reached.has(importer)) reached.set(importer, { steps: steps + 1, file });
  return reached;
}

function simplerFirst(a: string, b: string): number {
  const cost = (route: string): number => (plainPath(route) ? 0 : FAR) + route.replace(/^\/$/, "").split("/").length;
  return cost(a) - cost(b) || a.localeCompare(b);
}
