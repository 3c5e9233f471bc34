import { z } from "zod";

/** With no migration's name, it lies with none of them. */
export const MigrationFailure = z.object({ migration: z.string().nullable(), message: z.string() });
export type MigrationFailure = z.infer<typeof MigrationFailure>;

/** What the program in the sandbox found when it migrated a database. */
export const JobResult = z.object({
  applied: z.array(z.string()),
  failure: MigrationFailure.nullable(),
  /** How the result differs from the schema. Null if the two were not compared. */
  differences: z.array(z.string()).nullable(),
  /** The SQL that would end those differences, where the tool can tell. */
  missingSql: z.string(),
  /** Why they could not be compared. */
  incomparable: z.string().nullable(),
});
export type JobResult = z.infer<typeof JobResult>;

export const NOTHING_FOUND: JobResult = {
  applied: [],
  failure: null,
  differences: null,
  missingSql: "",
  incomparable: null,
};
