import { z } from "zod";
import { Uploads } from "../../commands/attachments";
import { draftOfPull, handPullOver, leavePull } from "../../commands/pull-requests";
import { Answer } from "../../core/model/checkpoint";
import { viewOf } from "../../core/views/view";
import { member, OfRun, router, viewer } from "../trpc";

const Keys = z.array(z.string().max(300)).max(5000);

export const pullsRouter = router({
  draft: viewer
    .input(OfRun.extend({ message: z.string().max(50_000).optional() }))
    .query(({ ctx, input }) => draftOfPull(ctx, input.runId, input.message)),

  refresh: viewer.input(OfRun).mutation(async ({ ctx, input }) => viewOf(await ctx.pulls.refresh(input.runId))),

  handOver: member
    .input(
      OfRun.extend({ keys: Keys.optional(), left: Keys.optional(), note: Answer.shape.note, attachments: Uploads }),
    )
    .mutation(async ({ ctx, input: { runId, ...asked } }) => viewOf(await handPullOver(ctx, runId, asked))),

  leave: member
    .input(OfRun.extend({ keys: Keys }))
    .mutation(async ({ ctx, input }) => viewOf(await leavePull(ctx, input.runId, input.keys))),
});
