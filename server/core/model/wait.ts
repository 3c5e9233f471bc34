import { z } from "zod";

/** A run or, with no `runId`, the check of a project's base. It has no names, which would outlast a deletion. */
export const Holder = z.object({ projectId: z.string(), runId: z.string().optional() });
export type Holder = z.infer<typeof Holder>;

/** What a worker waits for, and who has that now. */
export const Wait = z.object({
  for: z.enum(["checks", "yarn", "base_check", "landing", "provider"]),
  behind: z.array(Holder).optional(),
});
export type Wait = z.infer<typeof Wait>;
