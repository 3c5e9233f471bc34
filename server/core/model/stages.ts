import { z } from "zod";

/** One stage of setting a project up and checking its base, such as its install or its tests. */
export const Stage = z.object({ name: z.string(), passed: z.boolean(), found: z.string(), durationMs: z.number() });
export type Stage = z.infer<typeof Stage>;

/** The stages that have ended, and the one under way with the time at which it began. */
export const StagesSoFar = z.object({
  ended: z.array(Stage),
  running: z.object({ name: z.string(), since: z.number() }).nullable(),
});
export type StagesSoFar = z.infer<typeof StagesSoFar>;
