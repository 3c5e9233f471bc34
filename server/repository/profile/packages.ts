import { posix } from "node:path";
import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { z } from "zod";
import { UserFacingError } from "../../core/base/errors";
import { isManifest } from "../../core/model/dependency-files";
import { parseJson } from "../../system/json-file";
import type { Clone } from "../clone";
import { readNxProjects, type NxProject } from "./nx";

// A field of an unexpected type is the package manager's to refuse. Here it only counts as absent.
const Strings = z
  .record(z.string(), z.unknown())
  .transform((record) =>
    Object.fromEntries(
      Object.entries(record).filter((entry): entry is [string, string] => typeof entry[1] === "string"),
    ),
  )
  .catch({});
const OptionalText = z.string().optional().catch(undefined);
const Globs = z.array(z.string());
const GlobsUnderPackages = z.object({ packages: Globs }).transform(({ packages }) => packages);

const Engine = z.object({ name: z.string(), version: OptionalText });
/** One, or a list of which any will do. */
const Engines = z.union([z.array(Engine), Engine.transform((engine) => [engine])]).catch([]);

const Catalogs = z
  .object({ catalog: Strings, catalogs: z.record(z.string(), Strings).catch({}) })
  .catch({ catalog: {}, catalogs: {} });

const Manifest = z.object({
  name: OptionalText,
  packageManager: OptionalText,
  devEngines: z.object({ packageManager: Engines, runtime: Engines }).optional().catch(undefined),
  engines: Strings,
  volta: Strings,
  scripts: Strings,
  dependencies: Strings,
  devDependencies: Strings,
  workspaces: z.union([Globs, GlobsUnderPackages]).catch([]),
  main: OptionalText,
  types: OptionalText,
  exports: z.unknown().optional(),
  prettier: z.unknown().optional(),
  prisma: z.object({ schema: OptionalText, seed: OptionalText }).optional().catch(undefined),
});

/** A package.json, with its folder from the repository's root. */
export type Package = z.infer<typeof Manifest> & { folder: string };

/** What one commit says about its packages. */
export interface Packages {
  /** The path of every file in the commit. */
  paths: ReadonlySet<string>;
  byFolder: ReadonlyMap<string, Package>;
  top: Package;
  /** The packages of the top one's workspace, each after those that it depends on. */
  members: Package[];
  /** The versions that `catalog:NAME` stands for, with pnpm's unnamed catalog as "default". */
  catalogs: Record<string, Record<string, string>>;
  nxProjects: NxProject[];
}

const NOT_THE_PRODUCT = /(^|\/)(docs?|examples?|website|e2e|fixtures?|scripts|\.[^/]+)(\/|$)/;
const SOURCE = /(?<!\.config|rc)\.[cm]?[jt]sx?$/;
const PNPM_WORKSPACE = "pnpm-workspace.yaml";

/** `commit` must be a hash, because the answer is remembered. The top package is the one in the folder `chosen`, or the likeliest. */
export function readPackages(clone: Clone, commit: string, chosen?: string): Promise<Packages> {
  return clone.remember(["packages", commit, chosen], async () => {
    const paths = new Set((await clone.listFiles(commit)).keys());
    const manifests = [...paths].filter((path) => isManifest(path) && !path.split("/").includes("node_modules"));
    const blobs = await clone.readFiles(commit, manifests);

    const byFolder = new Map<string, Package>();
    const faults = new Map<string, UserFacingError>();
    for (const path of manifests) {
      const folder = posix.dirname(path);
      try {
        byFolder.set(folder, { ...parseJson(blobs.get(path) ?? Buffer.of(), Manifest, path), folder });
      } catch (error) {
        // Templates and test fixtures hold manifests that are broken on purpose.
        if (folder === "." || !(error instanceof UserFacingError)) throw error;
        faults.set(folder, error);
      }
    }
    const root = chosen ?? topFolder([...byFolder.keys(), ...faults.keys()], byFolder.get("."), paths);
    const fault = faults.get(root);
    if (fault) throw fault;
    const top = byFolder.get(root) ?? { ...Manifest.parse({}), folder: root };
    const workspaceFile = await clone.readFile(commit, posix.join(root, PNPM_WORKSPACE));
    const pnpmWorkspace: unknown = workspaceFile && parseDocument(new TextDecoder().decode(workspaceFile)).toJS();
    const globs = GlobsUnderPackages.catch(top.workspaces).parse(pnpmWorkspace);
    const { catalog, catalogs } = Catalogs.parse(pnpmWorkspace);
    const members = inDependencyOrder(membersOf(top, globs, [...byFolder.values()]));
    const nxProjects = await readNxProjects(clone, commit, root, paths);
    return { paths, byFolder, top, members, catalogs: { default: catalog, ...catalogs }, nxProjects };
  });
}

export function dependenciesOf({ dependencies, devDependencies }: Package): Record<string, string> {
  return { ...dependencies, ...devDependencies };
}

/** Those of `among` that `dependent` needs, directly or not. */
export function neededBy(dependent: Package, among: readonly Package[]): Package[] {
  const needed = new Set([dependent]);
  for (const each of needed) {
    for (const other of among) if (other.name && other.name in dependenciesOf(each)) needed.add(other);
  }
  return among.filter((other) => other !== dependent && needed.has(other));
}

function hasOwnSources(inside: readonly string[], paths: ReadonlySet<string>): boolean {
  return [...paths].some(
    (path) => SOURCE.test(path) && !NOT_THE_PRODUCT.test(path) && !inside.some((other) => path.startsWith(`${other}/`)),
  );
}

/**
 * The root, unless it has no manifest or one that only holds tools such as git hooks. Otherwise the likeliest folder:
 * no side show, with the most TypeScript, and shallow.
 */
function topFolder(folders: string[], root: Package | undefined, paths: ReadonlySet<string>): string {
  const inner = folders.filter((folder) => folder !== ".");
  if (root) {
    const governs = root.workspaces.length > 0 || paths.has(PNPM_WORKSPACE) || "typescript" in dependenciesOf(root);
    if (governs || inner.every((folder) => NOT_THE_PRODUCT.test(folder)) || hasOwnSources(inner, paths)) return ".";
  }
  const typed = [...paths].filter((path) => /\.[cm]?tsx?$/.test(path));
  const ranked = inner.map((folder) => {
    const sources = typed.filter((path) => path.startsWith(`${folder}/`)).length;
    return { folder, sources, aside: Number(NOT_THE_PRODUCT.test(folder)) };
  });
  ranked.sort((a, b) => a.aside - b.aside || b.sources - a.sources || a.folder.length - b.folder.length);
  return ranked[0]?.folder ?? ".";
}

function membersOf(top: Package, globs: string[], all: Package[]): Package[] {
  const tidy = (glob: string): string => posix.normalize(glob).replace(/\/$/, "");
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => tidy(glob.slice(1)));
  const matches = picomatch(globs.filter((glob) => !glob.startsWith("!")).map(tidy), { ignore });
  return all.filter((each) => each !== top && matches(posix.relative(top.folder, each.folder)));
}

function inDependencyOrder(members: Package[]): Package[] {
  // A package needs all that its dependencies need, and them too, so it always counts more.
  const counts = new Map(members.map((member) => [member, neededBy(member, members).length]));
  return members.toSorted((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
}
