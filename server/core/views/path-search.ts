const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);

function hasInOrder(path: string, letters: string): boolean {
  let at = 0;
  for (const letter of letters) {
    at = path.indexOf(letter, at) + 1;
    if (at === 0) return false;
  }
  return true;
}

/** Lower is better, and -1 is no match. */
function rankOf(path: string, typed: string): number {
  const name = path.slice(folderOf(path).length);
  if (name.startsWith(typed)) return 0;
  if (path.startsWith(typed)) return 1;
  if (name.includes(typed)) return 2;
  if (path.includes(typed)) return 3;
  return hasInOrder(path, typed) ? 4 : -1;
}

/** The files and folders that best complete what was typed. A folder ends with a slash. */
export function searchPaths(files: Iterable<string>, query: string, most: number): string[] {
  const paths = new Set<string>();
  for (const file of files) {
    paths.add(file);
    for (let folder = folderOf(file); folder && !paths.has(folder); folder = folderOf(folder)) paths.add(folder);
  }
  const typed = query.toLowerCase().replace(/^\.\//, "");
  const matches = [...paths].flatMap((path) => {
    const lower = path.toLowerCase();
    const rank = lower === typed && typed.endsWith("/") ? -1 : rankOf(lower, typed);
    return rank < 0 ? [] : [{ path, rank, depth: path.slice(0, -1).split("/").length }];
  });
  return matches
    .sort((a, b) => a.rank - b.rank || a.depth - b.depth || a.path.length - b.path.length)
    .slice(0, most)
    .map(({ path }) => path);
}
