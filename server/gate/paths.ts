import { posix } from "node:path";

/** Whether `path` is `folder` or lies in it. Both are from the repository's root, and `folder` may be as typed. */
export function isWithin(folder: string, path: string): boolean {
  const tidy = posix.join(".", folder, ".");
  return tidy === "." || `${path}/`.startsWith(`${tidy}/`);
}
