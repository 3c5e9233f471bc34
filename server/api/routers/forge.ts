import { z } from "zod";
import { findForge, isOnForge, saveForge, testForge, withToken } from "../../commands/connect-forge";
import { IssueName, openIssues, readIssue, runsOfIssues, waitingIssues } from "../../commands/issues";
import { stampOf } from "../../config/edit-settings";
import { readKeys } from "../../config/stored-settings";
import { PullSettings } from "../../core/model/delivery";
import { ForgeSite } from "../../core/model/forge";
import { hasRole } from "../../core/model/roles";
import { keyNameOf, savedSites } from "../../landing/forge/sites";
import { getProject, type Project } from "../../store/projects";
import { admin, Edited, member, OfProject, router, viewer, type Context } from "../trpc";

const Stamp = z.string().max(100).nullable();

const Token = z
  .string()
  .trim()
  .regex(/^[!-~]{1,4096}$/, "That doesn't look like a token: paste it again, with no spaces in it.");

const Change = OfProject.extend({
  settings: z.object({ pullRequests: PullSettings }),
  token: z.object({ text: Token, shown: ForgeSite.nullable(), was: Stamp }).optional(),
  edits: Edited.edits
    .unwrap()
    .refine(
      (edits) => edits.every(({ path }) => path[0] === "settings" && path[1] === "pullRequests"),
      "Only the settings of pull requests can be changed here.",
    ),
});

const projectIn = ({ store }: Context, { projectId }: { projectId: string }): Promise<Project> =>
  getProject(store.database, projectId);

export const forgeRouter = router({
  /** Unlike `get`, it looks for no token, which might have a keyring ask to be unlocked. */
  isKnown: viewer.input(OfProject).query(async ({ ctx, input }) => isOnForge(ctx, await projectIn(ctx, input))),

  /** Says where the token comes from, and never what it is. */
  get: viewer.input(OfProject).query(async ({ ctx, input }) => {
    const found = await findForge(ctx, await projectIn(ctx, input));
    return hasRole(ctx.caller, "admin") ? found : { ...found, stamp: null };
  }),

  save: admin.input(Change).mutation(({ ctx, input }) => saveForge(ctx, input.projectId, input)),

  /** Tries what a form holds. */
  test: admin.input(Change).mutation(async ({ ctx, input }) => testForge(ctx, await projectIn(ctx, input), input)),

  /** Tries what is saved. */
  check: member.input(OfProject).mutation(async ({ ctx, input }) => testForge(ctx, await projectIn(ctx, input))),

  /** The forges that have a token in Settings, whether or not a project is on them. */
  tokens: admin.query(({ ctx: { config } }) =>
    savedSites(config.home).map((site) => ({ site, stamp: stampOf(readKeys(config.home)[keyNameOf(site)]) ?? null })),
  ),

  removeToken: admin
    .input(z.object({ site: ForgeSite, was: Stamp }))
    .mutation(({ ctx, input }) => ctx.save(withToken(input.site, null, input.was))),

  issue: member.input(OfProject.extend({ link: IssueName })).query(async ({ ctx, input }) => {
    const { issue } = await readIssue(ctx, await projectIn(ctx, input), input.link);
    return { ...issue, runId: (await runsOfIssues(ctx, input.projectId)).get(issue.number) ?? null };
  }),

  issues: member.input(OfProject).query(async ({ ctx, input }) => openIssues(ctx, await projectIn(ctx, input))),

  waiting: viewer.query(({ ctx }) => waitingIssues(ctx)),
});
