import ignore from "ignore";
import picomatch from "picomatch";

type PathTest = (path: string) => boolean;

/**
 * Whether any of these lists protects a path. Each reads like a .gitignore, in which the last pattern that fits decides.
 * They are kept apart so that an exception in a task's list can't lift what the project protects.
 */
export function protectedBy(...lists: (readonly string[])[]): PathTest {
  const rules = lists.map((patterns) =>
    patterns.map((pattern) => {
      const isException = /^!(?!\()/.test(pattern);
      return { isException, fits: matcherOf(isException ? pattern.slice(1) : pattern) };
    }),
  );
  // Each pattern is asked by itself, because git would pass over an exception inside a folder that is named whole.
  return (path) => rules.some((list) => list.findLast(({ fits }) => fits(path))?.isException === false);
}

function matcherOf(pattern: string): PathTest {
  const fromRoot = pattern.replace(/^\.?\//, "").replace(/\/+$/, "");
  if (!fromRoot) return () => false;
  const rule = ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern.replace(/^\.\//, "/"));
  // Globs have braces and groups, which an ignore file lacks.
  const glob = picomatch([fromRoot, `${fromRoot}/**`], { dot: true });
  // A path such as "app/[id]/page.tsx" is meant literally, though it reads as a glob.
  return (path) => rule.ignores(path) || glob(path) || `${path}/`.startsWith(`${fromRoot}/`);
}
