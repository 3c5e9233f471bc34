import type { Profile } from "../../core/model/profile";
import type { Detection } from "./detection";
import { findNodeWish } from "./node-wish";

export async function detectToolchain({ clone, commit, packages }: Detection): Promise<Partial<Profile>> {
  return { node: (await findNodeWish(clone, commit, packages)) ?? undefined };
}
