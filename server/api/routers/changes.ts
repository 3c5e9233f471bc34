import { z } from "zod";
import { newsOfWaitingBranch } from "../../commands/check-again";
import { byPerson } from "../../commands/context";
import { fileDiff, wholePatch } from "../../commands/file-diff";
import { dropFromChange, handBack, takeOver } from "../../commands/hand-edits";
import { unseenPart } from "../../commands/unseen";
import { Answer } from "../../core/model/checkpoint";
import { latestResult } from "../../core/run/gate-state";
import { markViewed, rewind } from "../../core/run/steering";
import { viewOf } from "../../core/views/view";
import { approver, member, OfRun, router, viewer } from "../trpc";

const OfCheckpoint = OfRun.extend({ checkpointId: z.string() });

/** Reading a run's files, and changing them by hand. */
export const changesRouter = router({
  diff: viewer
    .input(
      OfRun.extend({
        path: z.string(),
        /** The file as the page lists it, so that a diff is never shown for another. */
        version: z.string(),
        /** The server ignores this. It is part of the key under which a page caches the diff. */
        checkpointId: z.string().optional(),
        sinceReview: z.boolean().default(false),
        /** A lockfile's lines, in place of its summary. */
        raw: z.boolean().default(false),
        /** Unchanged lines around each change, if not the usual three. */
        context: z.int().min(0).max(1_000_000).optional(),
      }),
    )
    .query(({ ctx, input }) => fileDiff(ctx, input.runId, input)),

  /** The checkpoint is only the key under which a page caches this. */
  unseen: viewer.input(OfCheckpoint).query(({ ctx, input }) => unseenPart(ctx, input.runId)),

  /** Which tests run each changed line, for the latest verdict. Null if that is about another tree by now. */
  coverage: viewer.input(OfRun.extend({ tree: z.string() })).query(async ({ ctx, input }) => {
    const { gate, evidence } = await ctx.store.log.state(input.runId);
    return evidence && latestResult(gate)?.verdict.tree === input.tree ? evidence.coverage : null;
  }),

  /** What has become of a reviewed branch that waits for its approval, or null. */
  branchNews: viewer
    .input(OfRun)
    .query(async ({ ctx, input }) => newsOfWaitingBranch(ctx, await ctx.store.log.state(input.runId))),

  /** The whole change as a patch, in base64. */
  patch: viewer.input(OfRun).query(async ({ ctx, input }) => (await wholePatch(ctx, input.runId)).toString("base64")),

  markViewed: member
    .input(OfCheckpoint.extend({ paths: z.array(z.string()), viewed: z.boolean() }))
    .mutation(async ({ ctx, input: { runId, ...marks } }) =>
      viewOf(await ctx.store.log.append(runId, (run) => markViewed(run, marks), byPerson(ctx))),
    ),

  /** `hunk` counts from 0 in the file's whole diff. Without it, the whole file is dropped. */
  drop: member
    .input(OfCheckpoint.extend({ path: z.string(), hunk: z.int().min(0).optional() }))
    .mutation(async ({ ctx, input }) => viewOf(await dropFromChange(ctx, input))),

  rewind: member
    .input(OfRun.extend({ attempt: z.int(), note: Answer.shape.note }))
    .mutation(async ({ ctx, input: { runId, attempt, note } }) =>
      viewOf(await ctx.store.log.append(runId, (run) => rewind(run, attempt, note), byPerson(ctx))),
    ),

  /** It puts a change that nobody has approved on a branch of the repository. */
  takeOver: approver.input(OfRun).mutation(async ({ ctx, input }) => viewOf(await takeOver(ctx, input.runId))),

  handBack: member.input(OfRun).mutation(async ({ ctx, input }) => viewOf(await handBack(ctx, input.runId))),
});
