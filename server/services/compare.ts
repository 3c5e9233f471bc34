import type { Schema } from "../core/model/services";
import type { ServiceContext } from "./context";
import { nextMigration, UnreadableSchema } from "./drizzle-kit";
import { NOTHING_FOUND, type JobResult } from "./job-result";
import { JobCrashed, runJob } from "./launch";
import type { History, Stored, Target } from "./protocol";
import { targetOf } from "./target";

const BEHIND = "Drizzle's latest snapshot is behind the schema, so drizzle-kit would generate another migration.";

/** Applies to a copy of `from` the migrations that it lacks, and compares the result with the snapshot's schema. */
export async function migrateAndCompare(
  context: ServiceContext,
  from: Stored,
  history: History,
  schema: Schema,
): Promise<JobResult> {
  let compare: Target | undefined;
  let unreadable: string | null = null;
  try {
    compare = await targetOf(context, schema);
  } catch (error) {
    if (!(error instanceof UnreadableSchema)) throw error;
    unreadable = error.message;
  }
  try {
    const result = await runJob(context.workspace.machine, { job: "migrate", from, history, compare }, context.signal);
    // Drizzle's snapshots also hold what the databases' catalogs are not read for, such as views and policies.
    const next = schema.tool === "drizzle" && result.differences ? await nextMigration(context, schema) : null;
    if (next === null) return { ...result, incomparable: unreadable ?? result.incomparable };
    return { ...result, differences: [...(result.differences ?? []), BEHIND], missingSql: next };
  } catch (error) {
    if (!(error instanceof JobCrashed)) throw error;
    return { ...NOTHING_FOUND, failure: { migration: null, message: error.message } };
  }
}
