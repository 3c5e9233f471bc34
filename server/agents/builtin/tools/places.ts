import { posix } from "node:path";
import type { WorkspaceFiles } from "../../../workspace/files";
import type { Scratch } from "../../../workspace/scratch";

/** Where a tool's paths can lead. */
export interface Places {
  files: WorkspaceFiles;
  /** The plain files of the base and of the change. */
  paths: () => Promise<string[]>;
  /** Whether a search may name what git ignores. A workspace has its packages there, and a person's checkout its keys. */
  searchesIgnored?: boolean;
  scratch?: Scratch | null;
}

/** The run's `/tmp`, if that is where a path lies. */
export function scratchFiles({ scratch }: Places, path: string): WorkspaceFiles | null {
  return scratch?.holds(path) ? scratch.files() : null;
}

export function isInPackages(path: string): boolean {
  return path.split("/").includes("node_modules");
}

/** What a path that doesn't exist may have meant. Models often have a file's name right, and its folder wrong. */
export async function namesakes(context: Places, path: string): Promise<string[]> {
  if (context.scratch?.holds(path)) return [];
  const paths = await context.paths();
  const named = (name: string): string[] => paths.filter((other) => posix.basename(other) === name);
  if (!isInPackages(path)) return named(posix.basename(path)).filter((other) => other !== path);
  if (!context.searchesIgnored) return [];

  // A package may be installed only for one member of a workspace or, by pnpm, only for other packages.
  const inPackages = path.split("node_modules/").at(-1) ?? "";
  return named("package.json")
    .flatMap((manifest) =>
      ["", ".pnpm/node_modules"].map((store) => posix.join(manifest, "../node_modules", store, inPackages)),
    )
    .filter((other) => other !== posix.normalize(path) && context.files.kindOf(other));
}
