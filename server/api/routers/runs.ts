import { tracked, TRPCError } from "@trpc/server";
import { z } from "zod";
import { answer } from "../../commands/answer";
import { Uploads } from "../../commands/attachments";
import { checkAgainNow, whyWaitingVerdictIsOld } from "../../commands/check-again";
import { byPerson } from "../../commands/context";
import { resumePull } from "../../commands/pull-requests";
import { latestReview, NewReview, startReview } from "../../commands/review";
import { NewQuestion, NewTask, startExample, startQuestion, startTask } from "../../commands/start";
import { note, resume } from "../../commands/steer";
import { failuresOf, promptOf, stepOf } from "../../commands/step-details";
import { startUndo } from "../../commands/undo";
import { BlobId } from "../../core/model/change";
import { Answer } from "../../core/model/checkpoint";
import { ModelName } from "../../core/model/model-name";
import { forbidIf, lacksRole } from "../../core/model/roles";
import { Done, LimitsChange, requiredText } from "../../core/model/task";
import { cancelRun } from "../../core/run/decisions";
import { Status } from "../../core/run/events";
import { waitsOnPull } from "../../core/run/pull/concerns";
import { entryOf } from "../../core/views/timeline";
import { viewOf } from "../../core/views/view";
import { waitForEvents, watchLog } from "../../store/follow";
import type { Message } from "../../store/postgres/channel";
import { getView, listViews } from "../../store/run-queries";
import { Keyed, member, OfRun, router, viewer, type Context } from "../trpc";

const TIMELINE_PAGE = 250;

const After = OfRun.extend({ after: z.int().min(0).default(0) });
const AtStep = OfRun.extend({ seq: z.int().min(1) });
const Extras = { done: Done.optional(), attachments: Uploads };
const CursorList = z
  .string()
  .max(10_000)
  .transform(
    (list) => new Map([...list.matchAll(/(\w{1,40}):(\d{1,9})/g)].map(([, runId = "", seq]) => [runId, Number(seq)])),
  );

/** Aborts when the request is closed, or when a team changes the caller's role or takes their access away. */
function whileAdmitted({ caller, team }: Context, closed: AbortSignal): AbortSignal {
  if (!team || !("userId" in caller) || closed.aborted) return closed;
  const over = new AbortController();
  const end = (): void => {
    team.channel.off("message", onMessage);
    over.abort();
  };
  const onMessage = (message: Message): void => {
    if (message.kind === "access" && message.userId === caller.userId) end();
  };
  team.channel.on("message", onMessage);
  closed.addEventListener("abort", end);
  return over.signal;
}

function requireRoleFor({ caller }: Context, { yes, noSandbox }: { yes?: boolean; noSandbox: boolean }): void {
  if (yes) forbidIf(lacksRole(caller, "approver", "Merging without asking"));
  if (noSandbox) forbidIf(lacksRole(caller, "admin", "Going without a sandbox"));
}

export const runsRouter = router({
  list: viewer
    .input(
      z.object({
        statuses: z.array(Status).optional(),
        after: z.string().optional(),
        limit: z.int().min(1).max(200).default(50),
      }),
    )
    .query(({ ctx, input }) => listViews(ctx.store.database, input)),

  get: viewer.input(OfRun).query(({ ctx, input }) => getView(ctx.store.database, input.runId)),

  events: viewer
    .input(After.extend({ limit: z.int().min(1).max(1000).default(500) }))
    .query(({ ctx, input }) => ctx.store.log.read(input.runId, input)),

  /** The entries just before `before`, or the latest. A long run opens as quickly as a short one. */
  timeline: viewer.input(OfRun.extend({ before: z.int().min(1).optional() })).query(async ({ ctx, input }) => {
    const last = input.before ? input.before - 1 : (await getView(ctx.store.database, input.runId)).seq;
    const after = Math.max(0, last - TIMELINE_PAGE);
    const events = await ctx.store.log.read(input.runId, { after, limit: last - after });
    // A late step's prompt takes the whole log, which is best read while the person is still choosing a step.
    if (after > 0) ctx.past.readAhead(input.runId, last);
    return events.map(entryOf);
  }),

  failures: viewer
    .input(OfRun.extend({ before: z.int().min(1) }))
    .query(({ ctx, input }) => failuresOf(ctx.store.log, input.runId, input.before)),

  step: viewer.input(AtStep).query(({ ctx, input }) => stepOf(ctx.store.log, input.runId, input.seq)),

  /** Exactly what the model was sent for the reply at `seq`. `most` keeps only so many of the latest messages. */
  prompt: viewer
    .input(AtStep.extend({ most: z.int().min(1).optional() }))
    .query(({ ctx, input }) => promptOf(ctx.past, input.runId, input.seq, input.most)),

  /**
   * One stream serves all of a browser's tabs. Cursors are written as "run:seq,run:seq", and each update's id is the
   * cursors after it, so a client that reconnects goes on exactly where it stopped.
   */
  watch: viewer
    .input(z.object({ cursors: CursorList, lastEventId: CursorList.nullish() }))
    .subscription(async function* ({ ctx, input, signal = AbortSignal.abort() }) {
      const updates = watchLog(ctx.store.log, input.lastEventId ?? input.cursors, whileAdmitted(ctx, signal));
      for await (const [update, cursors] of updates) {
        // An id can't be empty.
        yield tracked([...cursors].map((cursor) => cursor.join(":")).join() || ",", update);
      }
      // tRPC's client connects again after this error, and is then asked again who it is. After a plain end it would not.
      if (!signal.aborted) throw new TRPCError({ code: "SERVICE_UNAVAILABLE", message: "The stream has ended." });
    }),

  /** For the terminal: has this process work on the run, and answers once there is news of it. */
  follow: viewer.input(After).mutation(async ({ ctx, input, signal }) => {
    await ctx.store.log.state(input.runId);
    ctx.queue?.adopt(input.runId);
    await waitForEvents(ctx.store.log, input.runId, input.after, signal);
    const view = viewOf(await ctx.store.log.state(input.runId));
    return {
      view,
      events: await ctx.store.log.read(input.runId, { after: input.after, limit: view.seq - input.after }),
    };
  }),

  /** A check's raw output. */
  output: viewer.input(z.object({ blob: BlobId })).query(async ({ ctx, input }) => {
    return new TextDecoder().decode((await ctx.store.log.readBlobs([input.blob])).get(input.blob));
  }),

  create: member.input(NewTask.extend(Keyed)).mutation(async ({ ctx, input: { commandKey, ...task } }) => {
    requireRoleFor(ctx, task);
    return viewOf(await startTask(ctx, task, commandKey));
  }),

  ask: member.input(NewQuestion.safeExtend(Keyed)).mutation(async ({ ctx, input: { commandKey, ...question } }) => {
    requireRoleFor(ctx, question);
    return viewOf(await startQuestion(ctx, question, commandKey));
  }),

  tryExample: member.mutation(async ({ ctx }) => viewOf(await startExample(ctx))),

  review: member.input(NewReview.extend(Keyed)).mutation(async ({ ctx, input: { commandKey, ...review } }) => {
    requireRoleFor(ctx, review);
    return viewOf(await startReview(ctx, review, commandKey));
  }),

  latestReview: viewer
    .input(NewReview.pick({ projectId: true, branch: true }))
    .query(({ ctx, input }) => latestReview(ctx, input)),

  undo: member
    .input(OfRun.extend(Keyed))
    .mutation(async ({ ctx, input }) => viewOf(await startUndo(ctx, input.runId, input.commandKey))),

  answer: member
    .input(Answer.extend({ ...Extras, ...Keyed }))
    .mutation(async ({ ctx, input: { commandKey, ...given } }) =>
      viewOf(await answer(ctx, ctx.caller, given, commandKey)),
    ),

  resume: member
    .input(
      OfRun.extend({
        note: Answer.shape.note,
        limits: LimitsChange.default({}),
        model: ModelName.optional(),
        asBranch: z.boolean().optional(),
        ...Extras,
        ...Keyed,
      }),
    )
    .mutation(async ({ ctx, input }) => {
      const { runId, commandKey } = input;
      const isWaiting = waitsOnPull(await ctx.store.log.state(runId));
      return viewOf(await (isWaiting ? resumePull : resume)(ctx, runId, input, commandKey));
    }),

  note: member
    .input(
      OfRun.extend({
        text: requiredText("The note is empty: write what the agent should know."),
        attachments: Uploads,
        ...Keyed,
      }),
    )
    .mutation(async ({ ctx, input: { runId, text, attachments, commandKey } }) =>
      viewOf(await note(ctx, runId, text, attachments, commandKey)),
    ),

  /** Why the verdict that waits for approval no longer holds, or null if it does. */
  whyOutdated: viewer
    .input(OfRun)
    .query(async ({ ctx, input }) => whyWaitingVerdictIsOld(ctx, await ctx.store.log.state(input.runId))),

  checkAgain: member
    .input(OfRun.extend(Keyed))
    .mutation(async ({ ctx, input }) => viewOf(await checkAgainNow(ctx, input.runId, input.commandKey))),

  cancel: member
    .input(OfRun.extend(Keyed))
    .mutation(async ({ ctx, input }) =>
      viewOf(await ctx.store.log.append(input.runId, cancelRun, byPerson(ctx, input.commandKey))),
    ),
});
