import { count, firstLine } from "../../../core/base/text";
import { isLockfile } from "../../../core/model/dependency-files";
import { isTestFile } from "../../../findings/test-files";
import type { ProjectIndex } from "../index/project-index";
import { rank } from "../index/rank";
import { termsOf } from "../index/terms";

const MOST_PATHS = 100;
const MOST_SIGNATURES = 24;
const MOST_PER_FILE = 6;

/**
 * The repository's files, those closest to the goal first and with the signatures that match it. The rest follow from
 * the least nested. A small context can take just the first lines.
 */
export function outlineOf(index: ProjectIndex, goal: string): string {
  const paths = index.paths.filter((path) => !isLockfile(path));
  const signatures = new Map<string, string[]>();
  let room = MOST_SIGNATURES;
  // Tests repeat the goal's words more than the code that has to change.
  const matches = index.search(goal).sort((a, b) => Number(isTestFile(a.path)) - Number(isTestFile(b.path)));
  for (const { path, name, signature, lines } of matches) {
    const shown = signatures.get(path) ?? [];
    signatures.set(path, shown);
    if (name && shown.length < MOST_PER_FILE && room-- > 0)
      shown.push(`  line ${lines[0]}: ${firstLine(signature, 160)}`);
  }

  const depth = (path: string): number => (path.startsWith(".") ? 100 : path.split("/").length);
  const ordered = new Set([
    ...paths.filter((path) => goal.includes(path)),
    ...[...signatures.keys()].slice(0, MOST_PATHS / 2),
    ...rank(paths, (path) => termsOf(path).join(" "), goal).slice(0, MOST_PATHS / 4),
    ...paths.toSorted((a, b) => depth(a) - depth(b)),
  ]);
  return [
    ...[...ordered].slice(0, MOST_PATHS).flatMap((path) => [path, ...(signatures.get(path) ?? [])]),
    ...(paths.length > MOST_PATHS ? [`[and ${count(paths.length - MOST_PATHS, "other file")}]`] : []),
  ].join("\n");
}
