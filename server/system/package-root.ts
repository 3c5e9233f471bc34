import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// The package resolves itself by name, which works from the sources and from the bundle alike.
const root = dirname(createRequire(import.meta.url).resolve("holdpoint/package.json"));

/** A file that ships with Holdpoint: migrations, the example, the built dashboard. */
export function packagePath(...segments: string[]): string {
  return join(root, ...segments);
}
