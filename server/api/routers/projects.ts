import { z } from "zod";
import { inspectProject } from "../../project/inspect";
import { branchTip } from "../../project/repository";
import { LandAs } from "../../run/delivery";
import { Routes } from "../../run/model-name";
import { Policy } from "../../run/policy";
import { ProfileOverrides } from "../../run/profile";
import { addProject } from "../../runner/commands";
import { getProject, listProjects, updateProject } from "../../store/projects";
import { procedure, router } from "../trpc";

const OfProject = z.object({ projectId: z.string() });

export const projectsRouter = router({
  list: procedure.query(({ ctx }) => listProjects(ctx.database)),

  get: procedure.input(OfProject).query(({ ctx, input }) => getProject(ctx.database, input.projectId)),

  add: procedure
    .input(z.object({ path: z.string().max(4096) }))
    .mutation(({ ctx, input }) => addProject(ctx, input.path)),

  /** What a run started now would find. */
  inspect: procedure.input(OfProject.extend({ target: z.string().optional() })).query(async ({ ctx, input }) => {
    const { location, target, settings } = await getProject(ctx.database, input.projectId);
    return inspectProject(ctx.home, location, input.target ?? target, settings.profile);
  }),

  update: procedure
    .input(
      OfProject.extend({
        target: z.string().optional(),
        settings: z
          .object({
            profile: ProfileOverrides,
            policy: Policy,
            routes: Routes,
            land: LandAs,
            sandboxWaived: z.boolean(),
            allowedCommands: z.array(z.string()),
          })
          .partial()
          .optional(),
      }),
    )
    .mutation(async ({ ctx, input: { projectId, ...change } }) => {
      if (change.target !== undefined)
        await branchTip((await getProject(ctx.database, projectId)).location, change.target);
      return ctx.database.$transaction((transaction) => updateProject(transaction, projectId, () => change));
    }),
});
