import { initTRPC, TRPCError } from "@trpc/server";
import { z } from "zod";
import type { CommandContext } from "../commands/context";
import type { Services } from "../compose/app";
import { UserFacingError } from "../core/base/errors";
import { forbidIf, lacksRole, type Caller, type Role } from "../core/model/roles";
import { viewOf } from "../core/views/view";
import { mendAfter } from "../store/garbled";
import { isOutage } from "../store/postgres/faults";
import { asKnownFault } from "../system/disk";
import type { Accounts, Member } from "../team/accounts/accounts";
import { keyOfCommand, type Replies } from "./once";
import { asBadInput, explain } from "./refusals";

export interface Context extends Services, CommandContext {
  caller: Caller | Member;
  /** Null for one person, who has no account. */
  accounts: Accounts | null;
  replies: Replies;
  /** What the request has in its COMMAND_HEADER. */
  sentKey?: string;
  /** Why the browser that is asking can't be shown a preview, or null. */
  whyNoPreview: () => string | null;
}

export const DATABASE_AWAY = "The database is away: try again in a moment.";

const STATUS = {
  usage: "BAD_REQUEST",
  not_found: "NOT_FOUND",
  forbidden: "FORBIDDEN",
  conflict: "CONFLICT",
  environment: "PRECONDITION_FAILED",
} as const;

const PING_MS = 5000;

const t = initTRPC.context<Context>().create({
  // Never send a stack trace.
  isDev: false,
  // Pings let a page notice a dead connection, and keep proxies from closing a quiet one.
  sse: { ping: { enabled: true, intervalMs: PING_MS }, client: { reconnectAfterInactivityMs: 3 * PING_MS } },
  errorFormatter({ shape, error }) {
    const { reason, message, faults } = explain(error);
    return { ...shape, message, data: { ...shape.data, reason, faults } };
  },
});

export const router = t.router;

export const OfProject = z.object({ projectId: z.string() });
export const OfRun = z.object({ runId: z.string() });
/** A client that isn't sure whether a command arrived can send it again with the same key. */
export const Keyed = { commandKey: z.string().max(100).optional() };

/** Which values of the input a person has changed, so that a save leaves the others alone. */
export const Edited = {
  edits: z
    .array(z.object({ path: z.array(z.string()).min(1).max(10), was: z.unknown().optional() }))
    .max(1000)
    .optional(),
};

const explained = t.procedure.use(async ({ next, ctx, getRawInput }) => {
  const result = await next();
  if (result.ok) return result;
  const fault = result.error.cause;
  if (ctx.team && isOutage(fault)) throw new TRPCError({ code: "SERVICE_UNAVAILABLE", message: DATABASE_AWAY });
  const input = await getRawInput().catch(() => undefined);
  const cause = asBadInput(fault, input) ?? asKnownFault(fault, ctx.config.home);
  if (cause) throw new TRPCError({ code: STATUS[cause.code], cause });
  return result;
});

/** What lists and pages read is derived from the log, so a damaged part of it is made again, and the query asked anew. */
const rebuilding = t.middleware(async ({ next, ctx: { store }, type }) => {
  const result = await next();
  if (result.ok || type !== "query" || result.error.code !== "INTERNAL_SERVER_ERROR") return result;
  return (await mendAfter(store, result.error.cause)) ? next() : result;
});

/** The routers whose commands write to a run's log, and answer with that run's view. */
const ABOUT_RUNS = /^(runs|changes|pictures|pulls)\./;

/**
 * A command that is sent twice happens once, and both get its reply. Replies don't outlast the process, so a command about
 * a run also stores its key with its first event. Any other command must be one that does no harm when it is repeated.
 */
const once = t.middleware(async ({ next, ctx, type, path, getRawInput }) => {
  if (type !== "mutation" || !ctx.sentKey) return next();
  const key = keyOfCommand({ sent: ctx.sentKey, email: ctx.person?.email, path, input: await getRawInput() });
  return ctx.replies.once(key, async () => {
    const { log } = ctx.store;
    const runId = ABOUT_RUNS.test(path) && (await log.runOfCommand(key));
    if (runId) return { ok: true, data: viewOf(await log.state(runId)) } as Awaited<ReturnType<typeof next<object>>>;
    const unused = [key];
    const takeCommandKey: Context["takeCommandKey"] = () => unused.pop();
    return next({ ctx: { takeCommandKey } });
  });
});

const forRole = (least: Role): typeof explained =>
  explained
    .use(({ next, ctx }) => {
      forbidIf(lacksRole(ctx.caller, least));
      return next();
    })
    .use(once)
    .use(rebuilding);

// There is no procedure without a role: each starts from the least that may call it.
export const viewer = forRole("viewer");
export const member = forRole("member");
export const approver = forRole("approver");
export const admin = forRole("admin");

export function teamOf({ team }: Context): NonNullable<Context["team"]> {
  if (team) return team;
  throw new UserFacingError("environment", "This is for a team, and this Holdpoint has no HOLDPOINT_DATABASE_URL.");
}

/** For what only a person in a browser may do. */
export function signedIn(context: Context): { accounts: Accounts; me: Member } {
  const { accounts, caller } = context;
  teamOf(context);
  if (accounts && "userId" in caller && !caller.byKey) return { accounts, me: caller };
  throw new UserFacingError("forbidden", "An API key can't manage keys or people: sign in to the dashboard.");
}
