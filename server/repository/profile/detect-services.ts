import type { Profile } from "../../core/model/profile";
import type { Detection } from "./detection";

export const detectServices: (detection: Detection) => Promise<Partial<Profile>> = () => Promise.resolve({});
