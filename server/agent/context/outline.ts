import { isLockfile } from "../../run/dependency-files";
import { count } from "../../run/text";

const MOST_PATHS = 150;

/** The repository's files. Of a large one, those whose paths share most words with the goal, then the least nested. */
export function outline(paths: readonly string[], goal: string): string {
  const goalWords = new Set(wordsOf(goal));
  const ranked = paths
    .filter((path) => !isLockfile(path))
    .map((path) => ({
      path,
      shared: new Set(wordsOf(path).filter((word) => goalWords.has(word))).size,
      depth: path.split("/").length,
    }))
    .sort((a, b) => b.shared - a.shared || a.depth - b.depth);
  const shown = ranked
    .slice(0, MOST_PATHS)
    .map(({ path }) => path)
    .sort();
  return [
    ...shown,
    ...(ranked.length > MOST_PATHS ? [`[and ${count(ranked.length - MOST_PATHS, "other file")}]`] : []),
  ].join("\n");
}

function wordsOf(text: string): string[] {
  return (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}/gu) ?? []
  );
}
