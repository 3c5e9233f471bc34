import { z } from "zod";

/** Where an approved change goes: onto the target, onto a new branch beside it, or onto a branch of the remote. */
export const LandAs = z.enum(["merge", "branch", "push"]);
export type LandAs = z.infer<typeof LandAs>;
