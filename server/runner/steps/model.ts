import { askModel, type ModelReply, type ModelRequest } from "../../agents/models/ask-model";
import { capacityOf } from "../../agents/models/capacity";
import type { ModelFailure } from "../../agents/models/failure";
import { whyUnpriced } from "../../agents/models/pricing";
import { resolveModel, type ModelConnection } from "../../config/model-connection";
import { UserFacingError } from "../../core/base/errors";
import { imagesIn, type Route } from "../../core/model/conversation";
import { timeLeftMs } from "../../core/run/budget";
import { contextSize } from "../../core/run/builtin/context-budget";
import { builtinOf, type AgentRun } from "../../core/run/state";
import type { Session } from "../session";

/** The longest wait that a timer takes. */
export const MOST_TIMER_MS = 2 ** 31 - 1;

export interface Model {
  connection: ModelConnection;
  /** The size to plan for, and the real one if that is known. */
  contextTokens: number;
  knownTokens: number | null;
}

export async function modelFor(session: Session, run: AgentRun, route: Route): Promise<Model | UserFacingError> {
  const { home, env } = session.app.config;
  try {
    const connection = resolveModel(home, env, route, run.task);
    const knownTokens = (await capacityOf(connection)).contextTokens;
    return { connection, knownTokens, contextTokens: contextSize(builtinOf(run), connection.name, knownTokens) };
  } catch (error) {
    if (error instanceof UserFacingError) return error;
    throw error;
  }
}

/** Why the route's model is known to take no image, as a clause, or null. */
export async function whyBlind(session: Session, run: AgentRun, route: Route): Promise<string | null> {
  const model = await modelFor(session, run, route);
  const isBlind = !(model instanceof UserFacingError) && (await capacityOf(model.connection)).seesImages === false;
  return isBlind ? "this model takes no images" : null;
}

/** Why the run or its project may not pay for a request to this model, or null. */
export async function whyNotPay(
  session: Session,
  { limits }: AgentRun,
  { connection }: Pick<Model, "connection">,
): Promise<string | null> {
  const unpriced = limits.maxCost === null ? null : await whyUnpriced(connection);
  return unpriced ?? (await session.services?.whyOverCap(connection)) ?? null;
}

export async function waitForProvider(session: Session, delayMs: number): Promise<void> {
  if (delayMs === 0) return;
  await session.noteWait({ for: "provider" });
  await session.app.clock.sleep(delayMs, session.signal);
  await session.noteWait(null);
}

/** One request, which ends when the run's time does, however slowly the reply comes. */
export async function askInTime(
  session: Session,
  run: AgentRun,
  { connection }: Model,
  request: Omit<ModelRequest, "cacheKey" | "signal" | "images">,
): Promise<ModelReply | ModelFailure> {
  const timeUp = new AbortController();
  const timer = setTimeout(() => timeUp.abort(), Math.min(MOST_TIMER_MS, timeLeftMs(run, session.app.clock.now())));
  const blobs = imagesIn(request.messages);
  try {
    return await askModel(connection, {
      ...request,
      images: blobs.length > 0 ? await session.journal.readBlobs(blobs.map(({ blob }) => blob)) : undefined,
      cacheKey: run.source.follows ?? run.id,
      signal: AbortSignal.any([session.signal, timeUp.signal]),
    });
  } catch (error) {
    if (session.signal.aborted || !timeUp.signal.aborted) throw error;
    const message = "The reply was cut off at the run's time limit.";
    return { type: "model.failed", cause: "transient", message, retryAfterMs: 0, partial: true };
  } finally {
    clearTimeout(timer);
  }
}
