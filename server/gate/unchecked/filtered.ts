import { posix } from "node:path";
import type { TreeUnderTest } from "../tree-under-test";
import { RUNS_ELSEWHERE } from "./gap";

/** The files that a workspace holds only as their filter has stored them, each with that filter's name. */
export type FilteredFiles = ReadonlyMap<string, string>;

export async function filteredFiles({ workspace, snapshot, files }: TreeUnderTest): Promise<FilteredFiles> {
  const paths = [...files.keys()];
  const conversion = await workspace.checkout.conversions.of(snapshot.tree, paths);
  const whole = await conversion.lfsContents(snapshot.tree, paths);
  const filtered = new Map<string, string>();
  for (const path of paths) {
    const filter = conversion.filterOf(path);
    if (filter && !whole.has(path) && files.get(path)?.mode.startsWith("100")) filtered.set(path, filter);
  }
  return filtered;
}

/** The cause and the remedy, if this code or error names such a file, or a path that ends at its folder. */
export function whyFiltered(text: string, filtered: FilteredFiles): string | undefined {
  const ends = new Set([...text.matchAll(/([^\s"'`/]+)\/?(?:["'`]|\$\{)/g)].map(([, name]) => name));
  const found =
    [...filtered].find(([path]) => ends.has(posix.basename(path)) || text.includes(path)) ??
    [...filtered].find(([path]) => path.includes("/") && ends.has(posix.basename(posix.dirname(path))));
  if (!found) return undefined;
  const [path, filter] = found;
  return filter === "lfs"
    ? `It reads \`${path}\`, of which a workspace has only the Git LFS pointer: run "git lfs pull", or, ${RUNS_ELSEWHERE}.`
    : `It reads \`${path}\`, which a workspace holds as git's "${filter}" filter has stored it: ${RUNS_ELSEWHERE}.`;
}
