import { packagePath } from "../system/package-root";
import type { Mount } from "./command";

/** What makes every Node that a command starts load one of the scripts in `preloads` first. */
export function preloading(name: "checked-certificates" | "no-web-fonts"): { nodeOptions: string; mount: Mount } {
  const path = packagePath("server", "sandbox", "preloads", `${name}.cjs`);
  return { nodeOptions: `--require ${JSON.stringify(path)}`, mount: { kind: "read", path } };
}
