import { posix } from "node:path";
import type { Clone } from "../clone";
import { dependenciesOf, type Package, type Packages } from "./packages";
import { stepsOf, type ShellStep } from "./scripts";

const PRISMA_CONFIGS = ["prisma.config", ".config/prisma"].flatMap((name) =>
  ["ts", "mts", "js", "mjs"].map((extension) => `${name}.${extension}`),
);

export async function prismaSteps(
  clone: Clone,
  commit: string,
  owner: Package,
  packages: Packages,
): Promise<ShellStep[]> {
  if (![owner, packages.top].some((each) => dependenciesOf(each).prisma)) return [];
  const own = (path: string): string => posix.join(owner.folder, path);
  const configs = await clone.readFiles(commit, PRISMA_CONFIGS.map(own));
  const hasSchema = [...packages.paths].some(
    (path) => path === own("schema.prisma") || (path.startsWith(own("prisma/")) && path.endsWith(".prisma")),
  );
  if (!hasSchema && configs.size === 0) return [];
  // The config's `env("DATABASE_URL")` throws if the variable is unset, though generating connects to nothing.
  const variables = [...[...configs.values()].join("\n").matchAll(/\benv(?:<\w+>)?\(\s*["'`](\w+)["'`]/g)];
  const standIns = new Set(variables.map(([, name]) => `${name}=postgresql://unused `));
  return stepsOf(`${[...standIns].join("")}prisma generate`, owner.folder, packages);
}
