import type { Profile } from "../../core/model/profile";
import type { Detection } from "./detection";
import { findNodeWish } from "./node-wish";

export async function detectToolchain({ clone, commit, packages, overrides }: Detection): Promise<Partial<Profile>> {
  const { downloadHosts, allowScripts } = overrides;
  return { node: (await findNodeWish(clone, commit, packages)) ?? undefined, downloadHosts, allowScripts };
}
