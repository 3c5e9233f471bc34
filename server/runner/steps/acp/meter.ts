import { whyNotWith } from "../../../agents/acp/catalogue";
import type { AgentDescription } from "../../../agents/acp/description";
import type { Meter } from "../../../agents/gateway/gateway";
import { priceRequest } from "../../../agents/models/pricing";
import type { ModelConnection } from "../../../config/model-connection";
import type { RequestFailure, TokenUsage } from "../../../core/model/conversation";
import { mustEndTurn } from "../../../core/run/acp/next-step";
import { overBudget } from "../../../core/run/budget";
import type { BlockReason } from "../../../core/run/events";
import type { AcpRun } from "../../../core/run/state";
import { requireRoom } from "../../../system/disk";
import { whyNotPay } from "../model";
import type { Ending, TurnLog } from "./turn-log";

const TURN_IS_OVER = "Holdpoint has ended this turn.";

/** Counts a turn's requests. Between two of them nothing is half done, so that is also where a turn is stopped. */
export class TurnMeter implements Meter {
  /** Whether any request has worked, and why the latest didn't. `nextStep` knows of one that `isLogged`. */
  hasAnswer = false;
  fault: { message: string; isLogged: boolean } | null = null;
  /** Settles when no request that was let through is under way. */
  quiet: Promise<void> = Promise.resolve();
  isAsking = false;
  private becomeQuiet = (): void => undefined;
  private hasWorked = false;
  private isAside = false;

  constructor(
    private readonly log: TurnLog,
    private readonly agent: AgentDescription,
    private readonly connection: ModelConnection,
    private readonly hooks: { onRequest(): void; hasStopped: Promise<unknown> },
  ) {}

  async admit(estimatedTokens: number, looksLikeWork: boolean): Promise<string | null> {
    const { log } = this;
    // Some agents never offer tools, and then all that they ask is their work.
    this.isAside = !looksLikeWork && this.hasWorked;
    this.hasWorked ||= looksLikeWork;
    try {
      const ending = log.ending ?? (await this.whyEnd(estimatedTokens));
      if (ending) log.end(ending);
      if (!log.ending) {
        this.hooks.onRequest();
        log.add([{ type: "model.requested", model: this.connection.name }]);
        this.isAsking = true;
        this.quiet = new Promise((resolve) => (this.becomeQuiet = resolve));
        return null;
      }
    } catch (error) {
      log.fail(error);
    }
    // The agent is stopped first, so that its conversation holds an interruption and no error.
    await this.hooks.hasStopped;
    return TURN_IS_OVER;
  }

  async settle({ usage, failure }: { usage: TokenUsage | null; failure: RequestFailure | null }): Promise<void> {
    // What the end of the turn cuts off is no fault of the provider's, and says nothing of the turn.
    const isLate = this.log.ending !== null;
    const aside = this.isAside || isLate;
    if (failure && !isLate) this.fault = { message: failure.message, isLogged: !aside };
    if (!failure && (!aside || !this.fault?.isLogged) && !isLate) this.fault = null;
    this.hasAnswer ||= !failure;
    try {
      const cost = usage && (await priceRequest(this.connection, usage));
      this.log.add([{ type: "agent.served", usage, cost, failure, aside }]);
    } catch (error) {
      this.log.fail(error);
    }
    this.isAsking = false;
    this.becomeQuiet();
  }

  noteRefusal(message: string): void {
    if (!this.log.ending) this.fault = { message, isLogged: false };
  }

  private async whyEnd(estimatedTokens: number): Promise<Ending | null> {
    const { log, connection } = this;
    const { session } = log;
    // A request for a title says nothing of where the agent's own work stands.
    if (log.due && !this.isAside) return { kind: "paused" };
    requireRoom(session.app.config.home);
    const run = await withPresentPowers(log);
    const block = (reason: BlockReason, message: string): Ending => ({
      kind: "paused",
      events: () => [{ type: "run.blocked", reason, message }],
    });
    const over = overBudget(run, 0, estimatedTokens) ?? (await whyNotPay(session, run, { connection }));
    if (over) return block("budget", over);
    const unfit = whyNotWith(this.agent, connection, run.task);
    if (unfit) return block("provider", unfit);
    return !this.isAside && mustEndTurn(run) ? { kind: "paused" } : null;
  }
}

/** A turn can take an hour, and what is taken from a run meanwhile must be gone at once. */
export async function withPresentPowers(log: TurnLog): Promise<AcpRun> {
  const run = await log.latest();
  const withdrawn = (await log.session.services?.withdrawnPowers(run)) ?? [];
  return withdrawn.length > 0 ? log.decide(() => withdrawn) : run;
}
