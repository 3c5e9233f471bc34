import { z } from "zod";

/** What a project's checks can vouch for, and what they can't. */
export const Coverage = z.object({
  /** The commit that it was worked out for. */
  commit: z.string(),
  covered: z.array(z.string()),
  /** Each with the one action that would close it. */
  gaps: z.array(
    z.object({
      what: z.string(),
      action: z.string(),
      /** The ignored files that the action is to copy in. */
      copy: z.array(z.string()).optional(),
    }),
  ),
});
export type Coverage = z.infer<typeof Coverage>;
