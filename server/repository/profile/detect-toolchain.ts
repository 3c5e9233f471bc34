import type { Profile } from "../../core/model/profile";
import type { Detection } from "./detection";

export const detectToolchain: (detection: Detection) => Promise<Partial<Profile>> = () => Promise.resolve({});
