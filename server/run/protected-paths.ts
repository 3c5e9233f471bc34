import picomatch from "picomatch";

/** Whether a path is protected by any of these globs. A folder's name protects everything in it. */
export function protectedBy(globs: readonly string[]): (path: string) => boolean {
  const tidy = globs.map((glob) => glob.replace(/^\.?\//, "").replace(/\/+$/, "")).filter(Boolean);
  const matches = picomatch(
    tidy.flatMap((glob) => (glob.startsWith("!") ? [glob] : [glob, `${glob}/**`])),
    { dot: true },
  );
  // A path such as "app/[id]/page.tsx" is meant literally, though it reads as a glob.
  return (path) => matches(path) || tidy.some((literal) => path === literal || path.startsWith(`${literal}/`));
}
