import { z } from "zod";
import { isTakenName, listAgents, whyNotHere } from "../../agents/acp/catalogue";
import { isInstalled } from "../../agents/acp/install";
import { offeredModels } from "../../agents/models/model-list";
import { testConnection } from "../../agents/models/test-connection";
import type { Services } from "../../compose/app";
import { editSettings, stampsOf, type SettingsEdit } from "../../config/edit-settings";
import { doesErrands, variable } from "../../config/environment";
import { keyVariable, resolveModel, resolveServer } from "../../config/model-connection";
import { readKeys, readSettings, savedIn, SettingsChange } from "../../config/stored-settings";
import { messageOf, UserFacingError } from "../../core/base/errors";
import { Route } from "../../core/model/conversation";
import { Provider, SUGGESTED_MODELS } from "../../core/model/model-name";
import { hasRole, type Caller } from "../../core/model/roles";
import { admin, Edited, member, router, viewer } from "../trpc";

const WebhookUrl = z
  .string()
  .trim()
  .pipe(
    z.url({ protocol: /^https?$/, error: "The webhook's address must be a URL that starts with https:// or http://." }),
  );

/** Null removes the key. */
const Key = z
  .string()
  .trim()
  .regex(/^[!-~]{1,4096}$/, "That doesn't look like a key: paste it again, with no spaces in it.")
  .nullable();

const Change = SettingsChange.extend({
  agents: SettingsChange.shape.agents.superRefine((agents = {}, context) => {
    for (const name of Object.keys(agents).filter(isTakenName))
      context.addIssue({
        code: "custom",
        path: [name],
        message: `Holdpoint has an agent ${name}: choose another name.`,
      });
  }),
  keys: z.partialRecord(Provider, Key).optional(),
  keyConsent: z.boolean().optional(),
  ...Edited,
});

function save(services: Services, edit: SettingsEdit): Promise<void> | void {
  return services.save((saved) => editSettings(saved, services.config.env, edit));
}

/** The model that a new task would use, or why none would. */
function readiness({ config: { home, env } }: Services): { model: string | null; problem: string | null } {
  try {
    return { model: resolveModel(home, env, "generate").name, problem: null };
  } catch (error) {
    return { model: null, problem: messageOf(error) };
  }
}

/** A provider's own list. One that gives none, or has no key yet, has only its suggested model. */
async function modelsOf({ config: { home, env } }: Services, provider: Provider): Promise<string[]> {
  const suggested = provider === "compatible" ? [] : [SUGGESTED_MODELS[provider]];
  try {
    const offered = await offeredModels(resolveServer(home, env, provider));
    return offered.length > 0 ? offered : suggested;
  } catch (error) {
    if (error instanceof UserFacingError) return suggested;
    throw error;
  }
}

/** A server's address may hold a token. */
function addressFor(caller: Caller, url: string | null | undefined): string | null {
  return hasRole(caller, "admin") ? (url ?? null) : null;
}

export const settingsRouter = router({
  /** Whether evidence and pictures are made beside reviews. */
  doesErrands: viewer.query(({ ctx }) => doesErrands(ctx.config.env)),

  /** Says where each key comes from, and never what it is. */
  get: viewer.query(({ ctx }) => ({
    saved: {
      ...readSettings(ctx.config.home),
      compatibleUrl: addressFor(ctx.caller, readSettings(ctx.config.home).compatibleUrl),
      // So may a command.
      agents: hasRole(ctx.caller, "admin") ? readSettings(ctx.config.home).agents : {},
    },
    environment: {
      model: variable(ctx.config.env, "HOLDPOINT_MODEL") ?? null,
      effort: variable(ctx.config.env, "HOLDPOINT_EFFORT") ?? null,
      compatibleUrl: addressFor(ctx.caller, variable(ctx.config.env, "HOLDPOINT_MODEL_URL")),
      compatibleContext: variable(ctx.config.env, "HOLDPOINT_MODEL_CONTEXT") ?? null,
      compatibleTools: variable(ctx.config.env, "HOLDPOINT_MODEL_TOOLS") ?? null,
    },
    keys: Provider.options.map((provider) => ({
      provider,
      saved: readKeys(ctx.config.home)[provider] !== undefined,
      variable: keyVariable(ctx.config.env, provider) ?? null,
    })),
    stamps: hasRole(ctx.caller, "admin") ? stampsOf(readKeys(ctx.config.home)) : {},
    active: readiness(ctx),
    webhookHost: URL.parse(readKeys(ctx.config.home).webhook ?? "")?.host ?? null,
    webhookProblem: ctx.webhook.problem,
    // A team's web processes run no code: each worker has a sandbox of its own.
    sandboxProblem: ctx.team ? null : ctx.pool.machine.sandbox.problem,
  })),

  models: member.query(async ({ ctx }) =>
    (await Promise.all(Provider.options.map((provider) => modelsOf(ctx, provider)))).flat(),
  ),

  /** The outside agents. In a team each worker installs its own, so nothing is known of that here. */
  agents: viewer.query(({ ctx: { config, team, pool } }) =>
    [...listAgents(config.home)].map(([name, agent]) => ({
      name,
      label: agent.label,
      packages: agent.packages,
      megabytes: agent.megabytes,
      licence: agent.licence,
      providers: agent.providers,
      takesEffort: agent.takesEffort,
      installed: team ? null : isInstalled(config.home, agent),
      problem: team ? null : whyNotHere(agent, pool.machine.sandbox),
    })),
  ),

  /** Saves all of the change, or none of it. */
  save: admin.input(Change).mutation(({ ctx, input }) => save(ctx, input)),

  saveKey: admin
    .input(z.object({ provider: Provider, key: Key, ...Edited }))
    .mutation(({ ctx, input: { provider, key, edits } }) => save(ctx, { keys: { [provider]: key }, edits })),

  /** Tries each model that a route would use after this change, and saves nothing. */
  testConnection: admin.input(Change.default({})).mutation(async ({ ctx: { config }, input }) => {
    const tried = editSettings(savedIn(config.home), config.env, input, "trial");
    const connections = Route.options.map((route) => resolveModel(tried, config.env, route));
    const distinct = new Map(connections.map((connection) => [connection.name, connection]));
    for (const connection of distinct.values()) await testConnection(connection);
    return { models: [...distinct.keys()] };
  }),

  /** Null removes it. */
  saveWebhook: admin.input(z.object({ url: WebhookUrl.nullable(), ...Edited })).mutation(async ({ ctx, input }) => {
    await save(ctx, { keys: { webhook: input.url }, edits: input.edits });
    ctx.webhook.startOver();
  }),

  /** Saves nothing. Without `url`, it tries the saved address. */
  testWebhook: admin
    .input(z.object({ url: WebhookUrl.optional() }).default({}))
    .mutation(({ ctx, input }) => ctx.webhook.test(input.url)),
});
