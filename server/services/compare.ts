import type { Schema } from "../core/model/services";
import type { ServiceContext } from "./context";
import { NOTHING_FOUND, type JobResult } from "./job-result";
import { JobCrashed, runJob } from "./launch";
import type { History, Stored, Target } from "./protocol";
import { targetOf, UnreadableSchema } from "./target";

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
    return { ...result, incomparable: unreadable ?? result.incomparable };
  } catch (error) {
    if (!(error instanceof JobCrashed)) throw error;
    return { ...NOTHING_FOUND, failure: { migration: null, message: error.message } };
  }
}
