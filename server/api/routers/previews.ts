import { refuse } from "../../core/base/errors";
import { previewCommand } from "../../runner/previews";
import { getProject } from "../../store/projects";
import { member, OfRun, router, viewer } from "../trpc";

/** A change's application, running. */
export const previewsRouter = router({
  /** Null if the project has nothing to preview. `obstacle` is why this browser can't be shown it. */
  offer: viewer.input(OfRun).query(async ({ ctx: { store, clones, whyNoPreview }, input }) => {
    const run = await store.log.state(input.runId);
    const project = await getProject(store.database, run.projectId);
    const command = await previewCommand(await clones.open(project.location), run, project);
    return command ? { command, obstacle: whyNoPreview() } : null;
  }),

  status: viewer.input(OfRun).query(({ ctx, input }) => ctx.previews.status(input.runId)),

  log: viewer.input(OfRun).query(({ ctx, input }) => ctx.previews.log(input.runId)),

  start: member.input(OfRun).mutation(({ ctx, input }) => {
    const obstacle = ctx.whyNoPreview();
    return obstacle ? refuse(obstacle) : ctx.previews.start(input.runId);
  }),

  stop: member.input(OfRun).mutation(({ ctx, input }) => ctx.previews.stop(input.runId)),
});
