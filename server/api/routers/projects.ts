import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Clone } from "../../project/clone";
import { inspectProject, requireIgnoredFiles } from "../../project/inspect";
import { LandAs } from "../../run/delivery";
import { UserFacingError } from "../../run/errors";
import { McpSettings } from "../../run/mcp";
import { Routes } from "../../run/model-name";
import { Policy } from "../../run/policy";
import { ProfileOverrides } from "../../run/profile";
import { MOST } from "../../run/size-limits";
import { addProject } from "../../runner/commands";
import { relocateProject } from "../../runner/relocate";
import { parseJson } from "../../settings/json-file";
import { getProject, listProjects, updateProject } from "../../store/projects";
import { procedure, router } from "../trpc";

const OfProject = z.object({ projectId: z.string() });
const Path = z.string().max(MOST.pathCharacters);

export const projectsRouter = router({
  list: procedure.query(({ ctx }) => listProjects(ctx.database)),

  get: procedure.input(OfProject).query(({ ctx, input }) => getProject(ctx.database, input.projectId)),

  add: procedure
    // The terminal adds a project only to start a run, which checks the base itself.
    .input(z.object({ path: Path, check: z.boolean().default(false) }))
    .mutation(async ({ ctx, input }) => {
      const project = await addProject(ctx, input.path);
      if (input.check && !ctx.baseChecks.status(project).latest) ctx.baseChecks.start(project);
      return project;
    }),

  relocate: procedure
    .input(OfProject.extend({ path: Path }))
    .mutation(({ ctx, input }) => relocateProject(ctx, input.projectId, input.path)),

  baseCheck: procedure
    .input(OfProject)
    .query(async ({ ctx, input }) => ctx.baseChecks.status(await getProject(ctx.database, input.projectId))),

  checkBase: procedure.input(OfProject).mutation(async ({ ctx, input }) => {
    const project = await getProject(ctx.database, input.projectId);
    ctx.baseChecks.start(project);
    return ctx.baseChecks.status(project);
  }),

  /** Whether runs go on though the base's modules don't resolve or its tests don't load. */
  acceptBase: procedure.input(OfProject.extend({ accepted: z.boolean() })).mutation(({ ctx, input }) =>
    ctx.database.$transaction((transaction) =>
      updateProject(transaction, input.projectId, ({ settings }) => ({
        settings: { profile: { ...settings.profile, acceptBase: input.accepted || undefined } },
      })),
    ),
  ),

  /** What a run started now would find. */
  inspect: procedure.input(OfProject.extend({ target: z.string().optional() })).query(async ({ ctx, input }) => {
    const { location, target, settings } = await getProject(ctx.database, input.projectId);
    return inspectProject(ctx.home, location, input.target ?? target, settings.profile, ctx.pool.machine.env);
  }),

  /** Takes the text of a form, so that it can be pasted from another client's file. */
  saveMcp: procedure.input(OfProject.extend({ text: z.string() })).mutation(({ ctx, input }) => {
    const settings = parseJson(Buffer.from(input.text.trim() || "{}"), McpSettings, "The text");
    const stray = Object.entries(settings.mcpChecks).find(
      ([, { server }]) => !Object.hasOwn(settings.mcpServers, server),
    );
    if (stray)
      throw new UserFacingError(
        "usage",
        `The check ${stray[0]} needs the server ${stray[1].server}: add it to mcpServers.`,
      );
    return ctx.database.$transaction((transaction) =>
      updateProject(transaction, input.projectId, () => ({ settings })),
    );
  }),

  /** Starts the servers, as a run would. */
  tryMcp: procedure.input(OfProject).mutation(async ({ ctx, input, signal }) => {
    const { ProjectServers } = await import("../../runner/mcp/project-servers");
    const [project, owner] = [await getProject(ctx.database, input.projectId), randomUUID()];
    return new ProjectServers(ctx.mcp, project, owner).list(signal).finally(() => ctx.mcp.release(owner));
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
            allowedTools: z.array(z.string()),
          })
          .partial()
          .optional(),
      }),
    )
    .mutation(async ({ ctx, input: { projectId, ...change } }) => {
      const { location } = await getProject(ctx.database, projectId);
      if (change.target !== undefined) {
        const { origin } = await Clone.open(ctx.home, location, ctx.pool.machine.env);
        await origin.branchTip(change.target);
      }
      await requireIgnoredFiles(location, change.settings?.profile?.copy ?? []);
      return ctx.database.$transaction((transaction) => updateProject(transaction, projectId, () => change));
    }),
});
