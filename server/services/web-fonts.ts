import type { Profile } from "../core/model/profile";
import { preloading } from "../sandbox/preload";
import type { ExecOptions } from "../workspace/workspace";

/** `given`, for a command with no network in a project whose tools would stop for want of a web font. */
export function withoutWebFonts({ webFonts }: Profile, given: ExecOptions): ExecOptions {
  if (!webFonts || given.network) return given;
  const { nodeOptions, mount } = preloading("no-web-fonts");
  return {
    ...given,
    env: { ...given.env, NODE_OPTIONS: [nodeOptions, given.env?.NODE_OPTIONS ?? []].flat().join(" ") },
    mounts: [mount, ...(given.mounts ?? [])],
  };
}
