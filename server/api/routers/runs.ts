import { tracked } from "@trpc/server";
import { z } from "zod";
import { BlobId } from "../../run/change";
import { Answer } from "../../run/checkpoint";
import { cancelRun, resumeRun } from "../../run/decisions";
import { Status } from "../../run/events";
import { ModelName } from "../../run/model-name";
import { sendNote } from "../../run/steering";
import { LimitsChange, requiredText } from "../../run/task";
import { entryOf } from "../../run/timeline";
import { viewOf } from "../../run/view";
import { answer, NewTask, startExample, startReview, startTask } from "../../runner/commands";
import { promptOf, stepOf } from "../../runner/step-details";
import { startUndo } from "../../runner/undo";
import { readBlobs } from "../../store/blobs";
import { waitForEvents, watchLog } from "../../store/follow";
import { getView, listViews } from "../../store/run-queries";
import { Keyed, OfRun, procedure, router } from "../trpc";

const TIMELINE_PAGE = 250;

const After = OfRun.extend({ after: z.int().min(0).default(0) });
const AtStep = OfRun.extend({ seq: z.int().min(1) });
const CursorList = z
  .string()
  .max(10_000)
  .transform(
    (list) => new Map([...list.matchAll(/(\w{1,40}):(\d{1,9})/g)].map(([, runId = "", seq]) => [runId, Number(seq)])),
  );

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

  /** The entries just before `before`, or the latest. A long run opens as quickly as a short one. */
  timeline: procedure.input(OfRun.extend({ before: z.int().min(1).optional() })).query(async ({ ctx, input }) => {
    const last = input.before ? input.before - 1 : (await getView(ctx.database, input.runId)).seq;
    const after = Math.max(0, last - TIMELINE_PAGE);
    return (await ctx.log.read(input.runId, { after, limit: last - after })).map(entryOf);
  }),

  step: procedure.input(AtStep).query(({ ctx, input }) => stepOf(ctx.log, input.runId, input.seq)),

  /** Exactly what the model was sent for the reply at `seq`. */
  prompt: procedure.input(AtStep).query(({ ctx, input }) => promptOf(ctx.log, input.runId, input.seq)),

  /**
   * One stream serves all of a browser's tabs. Cursors are written as "run:seq,run:seq", and each update's id is the
   * cursors after it, so a client that reconnects goes on exactly where it stopped.
   */
  watch: procedure
    .input(z.object({ cursors: CursorList, lastEventId: CursorList.nullish() }))
    .subscription(async function* ({ ctx, input, signal }) {
      const updates = watchLog(ctx.log, input.lastEventId ?? input.cursors, signal ?? AbortSignal.abort());
      for await (const [update, cursors] of updates) {
        // An id can't be empty.
        yield tracked([...cursors].map((cursor) => cursor.join(":")).join() || ",", update);
      }
    }),

  /** For the terminal: has this process work on the run, and answers once there is news of it. */
  follow: procedure.input(After).mutation(async ({ ctx, input, signal }) => {
    await ctx.log.state(input.runId);
    ctx.queue.adopt(input.runId);
    await waitForEvents(ctx.log, input.runId, input.after, signal);
    const view = viewOf(await ctx.log.state(input.runId));
    return { view, events: await ctx.log.read(input.runId, { after: input.after, limit: view.seq - input.after }) };
  }),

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

  undo: procedure
    .input(OfRun.extend(Keyed))
    .mutation(async ({ ctx, input }) => viewOf(await startUndo(ctx, input.runId, input.commandKey))),

  answer: procedure
    .input(Answer.extend(Keyed))
    .mutation(async ({ ctx, input: { commandKey, ...given } }) => viewOf(await answer(ctx, given, commandKey))),

  resume: procedure
    .input(
      OfRun.extend({
        note: Answer.shape.note,
        limits: LimitsChange.default({}),
        model: ModelName.optional(),
        asBranch: z.boolean().optional(),
        ...Keyed,
      }),
    )
    .mutation(async ({ ctx, input }) =>
      viewOf(
        await ctx.log.append(input.runId, (run) => resumeRun(run, input), {
          actor: "person",
          commandKey: input.commandKey,
        }),
      ),
    ),

  note: procedure
    .input(OfRun.extend({ text: requiredText("The note is empty: write what the agent should know."), ...Keyed }))
    .mutation(async ({ ctx, input: { runId, text, commandKey } }) =>
      viewOf(await ctx.log.append(runId, (run) => sendNote(run, text), { actor: "person", commandKey })),
    ),

  cancel: procedure
    .input(OfRun.extend(Keyed))
    .mutation(async ({ ctx, input }) =>
      viewOf(await ctx.log.append(input.runId, cancelRun, { actor: "person", commandKey: input.commandKey })),
    ),
});
