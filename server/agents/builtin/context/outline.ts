import { count, firstLine } from "../../../core/base/text";
import { isLockfile } from "../../../core/model/dependency-files";
import { isTestFile } from "../../../findings/test-files";
import type { ProjectIndex } from "../index/project-index";
import { rank } from "../index/rank";
import { termsOf } from "../index/terms";

const MOST_PATHS = 100;
const MOST_SIGNATURES = 24;
const MOST_PER_FILE = 6;
const MOST_PER_FOLDER = 3;
const MEDIA = /\.(png|jpe?g|gif|webp|avif|ico|woff2?|ttf|mp[34])$/i;

/**
 * The repository's files, those closest to the goal first and with the signatures that match it. The rest follow from
 * the least nested. A small context can take just the first lines.
 */
export function outlineOf(index: ProjectIndex, goal: string): string {
  const paths = index.paths.filter((path) => !isLockfile(path) && !MEDIA.test(path));
  const signatures = new Map<string, string[]>();
  let room = MOST_SIGNATURES;
  // Tests repeat the goal's words more than the code that has to change.
  const matches = index.search(goal).sort((a, b) => Number(isTestFile(a.path)) - Number(isTestFile(b.path)));
  for (const { path, name, signature, lines } of matches) {
    const shown = signatures.get(path) ?? [];
    signatures.set(path, shown);
    if (name && shown.length < MOST_PER_FILE && room-- > 0)
      shown.push(`  lines ${lines.join("-")}: ${firstLine(signature, 160)}`);
  }

  const depth = (path: string): number => (path.startsWith(".") ? 100 : path.split("/").length);
  const byDepth = paths.toSorted((a, b) => depth(a) - depth(b));
  const ordered = new Set([
    ...paths.filter((path) => goal.includes(path)),
    ...[...signatures.keys()].slice(0, MOST_PATHS / 2),
    ...fewPerFolder(rank(paths, (path) => termsOf(path).join(" "), goal)).slice(0, MOST_PATHS / 4),
    ...fewPerFolder(byDepth),
    ...byDepth,
  ]);
  return [
    ...[...ordered].slice(0, MOST_PATHS).flatMap((path) => [path, ...(signatures.get(path) ?? [])]),
    ...(paths.length > MOST_PATHS ? [`[and ${count(paths.length - MOST_PATHS, "other file")}]`] : []),
  ].join("\n");
}

/** Thirty translations must not crowd out the one schema. The root's files all count. */
function fewPerFolder(paths: readonly string[]): string[] {
  const seen = new Map<string, number>();
  return paths.filter((path) => {
    const folder = path.slice(0, path.lastIndexOf("/") + 1);
    seen.set(folder, (seen.get(folder) ?? 0) + 1);
    return folder === "" || (seen.get(folder) ?? 0) <= MOST_PER_FOLDER;
  });
}
