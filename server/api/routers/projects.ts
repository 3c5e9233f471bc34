import { randomUUID } from "node:crypto";
import { z } from "zod";
import { editMcp, editProject, readMcpText } from "../../commands/edit-project";
import { addProject, findProject, relocateProject } from "../../commands/projects";
import { forField } from "../../core/base/faults";
import { MOST } from "../../core/base/size-limits";
import { AgentName } from "../../core/model/agent-name";
import { LandAs, PullSettings } from "../../core/model/delivery";
import { Routes } from "../../core/model/model-name";
import { Policy } from "../../core/model/policy";
import { ProfileOverrides } from "../../core/model/profile";
import { hasRole, type Caller } from "../../core/model/roles";
import { inspectProject } from "../../repository/inspect";
import { getProject, listProjects, updateProject, type Project } from "../../store/projects";
import { admin, Edited, member, OfProject, router, teamOf, viewer } from "../trpc";

const Path = z.string().max(MOST.pathCharacters, "That is longer than any path can be.");

/** The settings of MCP servers may hold their tokens. */
function shownTo(caller: Caller, project: Project): Project {
  return hasRole(caller, "admin")
    ? project
    : { ...project, settings: { ...project.settings, mcpServers: {}, mcpChecks: {} } };
}

export const projectsRouter = router({
  list: viewer.query(async ({ ctx }) =>
    (await listProjects(ctx.store.database)).map((project) => shownTo(ctx.caller, project)),
  ),

  get: viewer
    .input(OfProject)
    .query(async ({ ctx, input }) => shownTo(ctx.caller, await getProject(ctx.store.database, input.projectId))),

  /** Finds the first of these locations that is a project. A terminal on another machine uses it. */
  find: viewer.input(z.object({ locations: z.array(Path).max(20) })).query(async ({ ctx, input }) => {
    const found = await Promise.all(input.locations.map((location) => findProject(ctx, location)));
    const project = found.find((candidate) => candidate !== undefined);
    return project ? shownTo(ctx.caller, project) : null;
  }),

  add: admin
    // The terminal adds a project only to start a run, which checks the base itself.
    .input(z.object({ path: Path, check: z.boolean().default(false), forReview: z.boolean().optional() }))
    .mutation(async ({ ctx, input }) => {
      const project = await forField(["path"], () => addProject(ctx, input.path, input.forReview));
      if (input.check && !(await ctx.baseCheckService.status(project)).latest)
        await ctx.baseCheckService.start(project);
      return project;
    }),

  relocate: admin
    .input(OfProject.extend({ path: Path }))
    .mutation(({ ctx, input }) => forField(["path"], () => relocateProject(ctx, input.projectId, input.path))),

  baseCheck: viewer
    .input(OfProject)
    .query(async ({ ctx, input }) =>
      ctx.baseCheckService.status(await getProject(ctx.store.database, input.projectId)),
    ),

  checkBase: member.input(OfProject).mutation(async ({ ctx, input }) => {
    const project = await getProject(ctx.store.database, input.projectId);
    await ctx.baseCheckService.start(project);
    return ctx.baseCheckService.status(project);
  }),

  /** Whether runs go on though the base's modules don't resolve or its tests don't load. */
  acceptBase: admin.input(OfProject.extend({ accepted: z.boolean() })).mutation(({ ctx, input }) =>
    ctx.store.database.$transaction((transaction) =>
      updateProject(transaction, input.projectId, ({ settings }) => ({
        settings: { profile: { ...settings.profile, acceptBase: input.accepted || undefined } },
      })),
    ),
  ),

  /** What a run started now would find. */
  inspect: viewer.input(OfProject.extend({ target: z.string().optional() })).query(async ({ ctx, input }) => {
    const { location, target, settings } = await getProject(ctx.store.database, input.projectId);
    return inspectProject(ctx.clones, location, input.target ?? target, settings.profile);
  }),

  /** Takes the text of a form, so that it can be pasted from another client's file. `was` is what that text began as. */
  saveMcp: admin
    .input(OfProject.extend({ text: z.string(), was: z.record(z.string(), z.unknown()).optional() }))
    .mutation(({ ctx, input }) => forField(["text"], () => editMcp(ctx, input.projectId, input.text, input.was))),

  /** Starts the servers of the text, or else the saved ones, as a run would. It saves nothing. */
  tryMcp: admin.input(OfProject.extend({ text: z.string().optional() })).mutation(async ({ ctx, input, signal }) => {
    const { ProjectServers } = await import("../../agents/mcp/project-servers");
    const { projectId, text } = input;
    const saved = await getProject(ctx.store.database, projectId);
    const typed = text === undefined ? {} : await forField(["text"], () => readMcpText(text));
    const project = { ...saved, settings: { ...saved.settings, ...typed } };
    const owner = randomUUID();
    return new ProjectServers(ctx.mcp, project, owner).list(signal).finally(() => ctx.mcp.release(owner));
  }),

  update: admin
    .input(
      OfProject.extend({
        target: z.string().optional(),
        settings: z
          .object({
            profile: ProfileOverrides,
            policy: Policy,
            routes: Routes,
            agent: AgentName,
            land: LandAs,
            pullRequests: PullSettings,
            sandboxWaived: z.boolean(),
            allowedCommands: z.array(z.string()),
            allowedTools: z.array(z.string()),
            separateApprover: z.boolean(),
            monthlyCap: z.number("The cap must be a number of dollars.").min(0, "The cap can't be below 0.").nullable(),
          })
          .partial()
          .optional(),
        ...Edited,
      }),
    )
    .mutation(({ ctx, input: { projectId, edits, ...change } }) => {
      if (change.settings?.separateApprover || typeof change.settings?.monthlyCap === "number") teamOf(ctx);
      return editProject(ctx, projectId, change, edits);
    }),
});
