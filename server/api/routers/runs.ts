import { tracked } from "@trpc/server";
import { z } from "zod";
import { BlobId } from "../../run/change";
import { Answer } from "../../run/checkpoint";
import { cancelRun, resumeRun } from "../../run/decisions";
import { Status } from "../../run/events";
import { LimitsChange } from "../../run/task";
import { viewOf } from "../../run/view";
import { answer, NewTask, startExample, startReview, startTask } from "../../runner/commands";
import { fileDiff } from "../../runner/file-diff";
import { readBlobs } from "../../store/blobs";
import { followLog, waitForEvents } from "../../store/follow";
import { getView, listViews } from "../../store/run-queries";
import { procedure, router } from "../trpc";

const OfRun = z.object({ runId: z.string() });
const After = OfRun.extend({ after: z.int().min(0).default(0) });
/** A client that isn't sure whether a command arrived can send it again with the same key. */
const Keyed = { commandKey: z.string().max(100).optional() };

export const runsRouter = router({
  list: procedure
    .input(
      z.object({
        statuses: z.array(Status).optional(),
        after: z.string().optional(),
        limit: z.int().min(1).max(200).default(50),
      }),
    )
    .query(({ ctx, input }) => listViews(ctx.database, input)),

  get: procedure.input(OfRun).query(({ ctx, input }) => getView(ctx.database, input.runId)),

  events: procedure
    .input(After.extend({ limit: z.int().min(1).max(1000).default(500) }))
    .query(({ ctx, input }) => ctx.log.read(input.runId, input)),

  /** Each update's id is its `seq`, so a browser that reconnects goes on exactly where it stopped. */
  stream: procedure
    .input(After.extend({ lastEventId: z.coerce.number().int().min(0).optional() }))
    .subscription(async function* ({ ctx, input, signal }) {
      await getView(ctx.database, input.runId);
      for await (const update of followLog(
        ctx.log,
        input.runId,
        input.lastEventId ?? input.after,
        signal ?? AbortSignal.abort(),
      )) {
        yield tracked(String(update.seq), update);
      }
    }),

  /** For the terminal: has this process work on the run, and answers once there is news of it. */
  follow: procedure.input(After).mutation(async ({ ctx, input, signal }) => {
    await getView(ctx.database, input.runId);
    ctx.queue.adopt(input.runId);
    await waitForEvents(ctx.log, input.runId, input.after, signal);
    const view = await getView(ctx.database, input.runId);
    return { view, events: await ctx.log.read(input.runId, { after: input.after, limit: view.seq - input.after }) };
  }),

  diff: procedure
    .input(OfRun.extend({ path: z.string() }))
    .query(({ ctx, input }) => fileDiff(ctx, input.runId, input.path)),

  /** A check's raw output. */
  output: procedure.input(z.object({ blob: BlobId })).query(async ({ ctx, input }) => {
    return new TextDecoder().decode((await readBlobs(ctx.database, [input.blob])).get(input.blob));
  }),

  create: procedure
    .input(NewTask.extend(Keyed))
    .mutation(async ({ ctx, input: { commandKey, ...task } }) => viewOf(await startTask(ctx, task, commandKey))),

  tryExample: procedure.mutation(async ({ ctx }) => viewOf(await startExample(ctx))),

  review: procedure
    .input(
      z.object({
        projectId: z.string(),
        branch: z.string().min(1, "Choose the branch to review."),
        target: z.string().optional(),
        ...Keyed,
      }),
    )
    .mutation(async ({ ctx, input }) => viewOf(await startReview(ctx, input, input.commandKey))),

  answer: procedure
    .input(Answer.extend(Keyed))
    .mutation(async ({ ctx, input: { commandKey, ...given } }) => viewOf(await answer(ctx, given, commandKey))),

  resume: procedure
    .input(OfRun.extend({ note: Answer.shape.note, limits: LimitsChange.default({}), ...Keyed }))
    .mutation(async ({ ctx, input }) =>
      viewOf(
        await ctx.log.append(input.runId, (run) => resumeRun(run, input), {
          actor: "person",
          commandKey: input.commandKey,
        }),
      ),
    ),

  cancel: procedure
    .input(OfRun.extend(Keyed))
    .mutation(async ({ ctx, input }) =>
      viewOf(await ctx.log.append(input.runId, cancelRun, { actor: "person", commandKey: input.commandKey })),
    ),
});
