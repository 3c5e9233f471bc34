import { z } from "zod";
import { Policy } from "../../core/model/policy";
import { CommandOverrides } from "../../core/model/profile";
import { Limits } from "../../core/model/task";
import { parseJson } from "../../system/json-file";
import type { Clone } from "../clone";

const FILE = "holdpoint.json";

export const RepositoryConfig = CommandOverrides.extend({
  $schema: z.string().optional(),
  protect: z.array(z.string().trim().min(1)).optional(),
  limits: z.strictObject(Limits.shape).partial().optional(),
  policy: Policy.optional(),
});
export type RepositoryConfig = z.infer<typeof RepositoryConfig>;

/** The holdpoint.json at the root of a commit. Read it from the base, so that a change can't loosen its own checks. */
export async function readRepositoryConfig(clone: Clone, commit: string): Promise<RepositoryConfig> {
  const bytes = await clone.readFile(commit, FILE);
  return bytes ? parseJson(bytes, RepositoryConfig, FILE) : {};
}
