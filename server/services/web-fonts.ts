import { join } from "node:path";
import type { Profile } from "../core/model/profile";
import { packagePath } from "../system/package-root";
import type { ExecOptions } from "../workspace/workspace";

const PRELOADS = packagePath("server", "services", "preloads");

/** `given`, for a command with no network in a project whose tools would stop for want of a web font. */
export function withoutWebFonts({ webFonts }: Profile, given: ExecOptions): ExecOptions {
  if (!webFonts || given.network) return given;
  const preload = `--require ${JSON.stringify(join(PRELOADS, "no-web-fonts.cjs"))}`;
  return {
    ...given,
    env: { ...given.env, NODE_OPTIONS: [preload, given.env?.NODE_OPTIONS ?? []].flat().join(" ") },
    mounts: [{ kind: "read", path: PRELOADS }, ...(given.mounts ?? [])],
  };
}
