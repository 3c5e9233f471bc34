import { z } from "zod";
import { citedFile, citedPaths, pathsOfCommit, pathsOfRun, uploadsOf } from "../../commands/run-files";
import { MOST } from "../../core/base/size-limits";
import { Sha } from "../../core/model/verdict";
import { searchPaths } from "../../core/views/path-search";
import { member, OfRun, router, viewer } from "../trpc";

const MOST_COMPLETIONS = 8;

const Path = z.string().max(MOST.pathCharacters);
/** A commit and not a branch, since finding a remote branch's tip would take a request for each key pressed. */
const Place = z.union([OfRun, z.object({ projectId: z.string(), commit: Sha })]);
export type Place = z.infer<typeof Place>;

/** The files that people and the agent speak of. */
export const filesRouter = router({
  search: member.input(z.object({ place: Place, query: Path })).query(async ({ ctx, input: { place, query } }) => {
    const paths =
      "runId" in place
        ? await pathsOfRun(ctx, await ctx.store.log.state(place.runId))
        : await pathsOfCommit(ctx, place.projectId, place.commit);
    return searchPaths(paths, query, MOST_COMPLETIONS);
  }),

  /** The files that the run's answer names. The server ignores `at`, under which a page caches them. */
  cited: viewer
    .input(OfRun.extend({ at: z.string().optional() }))
    .query(async ({ ctx, input }) => citedPaths(ctx, await ctx.store.log.state(input.runId))),

  read: viewer
    .input(OfRun.extend({ path: Path }))
    .query(async ({ ctx, input }) => citedFile(ctx, await ctx.store.log.state(input.runId), input.path)),

  attached: viewer.input(OfRun).query(async ({ ctx, input }) => uploadsOf(ctx, await ctx.store.log.state(input.runId))),
});
