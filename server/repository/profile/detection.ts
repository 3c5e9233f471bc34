import type { ProfileOverrides } from "../../core/model/profile";
import type { Clone } from "../clone";
import type { Packages } from "./packages";

/** What a part of the profile is worked out from. */
export interface Detection {
  clone: Clone;
  /** A hash. */
  commit: string;
  packages: Packages;
  overrides: ProfileOverrides;
}
