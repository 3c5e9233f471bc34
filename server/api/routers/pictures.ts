import { z } from "zod";
import { byPerson } from "../../commands/context";
import { PagePath } from "../../core/model/pictures";
import { askForPictures } from "../../core/run/pictures";
import { picturesOf } from "../../core/views/pictures";
import { viewOf } from "../../core/views/view";
import { member, OfRun, router, viewer } from "../trpc";

/** Before and after: pictures of the pages that a change affects. */
export const picturesRouter = router({
  /** The server ignores `at`, under which a page caches them. */
  get: viewer
    .input(OfRun.extend({ at: z.int().optional() }))
    .query(async ({ ctx, input }) => picturesOf(await ctx.store.log.state(input.runId))),

  /** Without a path, all of them are taken again. */
  take: member
    .input(OfRun.extend({ path: PagePath.optional() }))
    .mutation(async ({ ctx, input: { runId, path } }) =>
      viewOf(await ctx.store.log.append(runId, (run) => askForPictures(run, path ? [path] : []), byPerson(ctx))),
    ),
});
