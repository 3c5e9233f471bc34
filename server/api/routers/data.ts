import { z } from "zod";
import { deleteProject, deleteRun, planDeletion } from "../../commands/delete";
import { UserFacingError } from "../../core/base/errors";
import { ProjectName } from "../../core/model/project-name";
import { databaseBytes, measureStorage } from "../../storage/usage";
import { deletedAmong, listDeletions } from "../../store/deletions";
import { archiveProject, getProject, renameProject } from "../../store/projects";
import { describeDeletion, getView, openIds } from "../../store/run-queries";
import { admin, Edited, OfProject, OfRun, router, viewer } from "../trpc";

/** What its owner can do with stored data. */
export const dataRouter = router({
  /** A run's view, after a look for damage that nothing has come upon yet. */
  examine: viewer.input(OfRun).query(async ({ ctx, input }) => {
    await ctx.store.log.examine(input.runId).catch((error: unknown) => {
      if (!(error instanceof UserFacingError)) throw error;
    });
    return getView(ctx.store.database, input.runId);
  }),

  planRun: admin.input(OfRun).query(({ ctx, input }) => planDeletion(ctx, input.runId)),

  deleteRun: admin
    .input(OfRun.extend({ followUps: z.array(z.string()).default([]) }))
    .mutation(({ ctx, input }) => deleteRun(ctx, input.runId, input.followUps)),

  planProject: admin.input(OfProject).query(async ({ ctx: { store }, input }) => {
    const { id: projectId } = await getProject(store.database, input.projectId);
    const runs = await store.database.run.count({ where: { projectId } });
    return { runs, open: (await openIds(store.database, projectId)).length };
  }),

  deleteProject: admin.input(OfProject).mutation(({ ctx, input }) => deleteProject(ctx, input.projectId)),

  renameProject: admin
    .input(OfProject.extend({ name: ProjectName, ...Edited }))
    .mutation(({ ctx, input }) => renameProject(ctx.store.database, input.projectId, input.name, input.edits ?? [])),

  archiveProject: admin
    .input(OfProject.extend({ archived: z.boolean() }))
    .mutation(({ ctx, input }) => archiveProject(ctx.store.database, input.projectId, input.archived)),

  deletions: viewer.query(({ ctx }) => listDeletions(ctx.store.database)),

  deletedAmong: viewer
    .input(z.object({ ids: z.array(z.string().max(40)).max(200) }))
    .query(({ ctx, input }) => deletedAmong(ctx.store.database, input.ids)),

  /** What has become of a run or a project that is not there. It answers once its files have had their turn. */
  fate: viewer.input(z.object({ id: z.string() })).query(async ({ ctx, input }) => {
    const wasDeleted = (await describeDeletion(ctx.store.database, input.id)) !== null;
    return { wasDeleted, pending: wasDeleted ? await ctx.clearing.whyPending() : null };
  }),

  storage: admin.query(async ({ ctx }) => {
    const { home } = ctx.config;
    const postgres = ctx.team && (await databaseBytes(ctx.team.database));
    return { folder: home, parts: await measureStorage(home), postgres, pending: await ctx.clearing.whyPending() };
  }),

  free: admin.mutation(async ({ ctx }) => {
    const total = async (): Promise<number> =>
      Object.values(await measureStorage(ctx.config.home)).reduce((sum, bytes) => sum + bytes, 0);
    const before = await total();
    const isWhole = await ctx.clearing.free();
    return { bytes: Math.max(0, before - (await total())), isWhole };
  }),
});
