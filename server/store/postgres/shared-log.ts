import { randomUUID } from "node:crypto";
import pRetry from "p-retry";
import type { LoggedEvent } from "../../core/run/events";
import { evolve } from "../../core/run/evolve";
import { isOnItsWayToLand, type RunState } from "../../core/run/state";
import type { RunRow } from "../../core/views/row";
import type { Transaction } from "../database";
import { Prisma } from "../generated/client";
import { parseRow } from "../history";
import { RunLog, type Advance, type Write } from "../log";
import { unknownRun } from "../run-queries";
import { notification, notify, type Channel, type Message } from "./channel";
import type { TeamDatabase } from "./database";
import { isDeadlock, isDuplicate, isOutage } from "./faults";
import { runJob } from "./jobs";
import { addSpending } from "./spending";

/** Longer than a restart or a failover of the database usually takes. */
const OUTAGE_PATIENCE_MS = 60_000;
const MOST_LOST_RACES = 50;
const LIVE_INTERVAL_MS = 250;
/** A notification holds under 8,000 bytes, and JSON takes up to six for a character. */
const LIVE_CHARACTERS = 1200;

/** The log in PostgreSQL, where other processes write too, and the database may go away for a while. */
export class SharedLog extends RunLog {
  private readonly id = randomUUID();
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly unsentLive = new Map<string, string>();
  private readonly impatient = new AbortController();

  constructor(
    private readonly team: TeamDatabase,
    secrets?: () => readonly string[],
  ) {
    super(team, secrets);
  }

  /** Passes on what other processes do as this log's own signals. */
  hear(channel: Channel): void {
    const reset = (): void => {
      this.signals.emit("reset");
    };
    channel
      .on("message", (message) => this.relay(message))
      .on("lost", reset)
      .on("back", () => {
        // A deletion may have been missed.
        this.folds.clear();
        reset();
      });
  }

  /** For a process that is stopping, and must not wait for the database to come back. */
  stopWaiting(): void {
    this.impatient.abort();
  }

  override async state(runId: string): Promise<RunState> {
    const known = this.folds.get(runId);
    if (!known) return super.state(runId);
    const state = (await this.read(runId, { after: known.seq })).reduce(evolve, known);
    if (state.seq > (this.folds.get(runId)?.seq ?? 0)) this.folds.set(runId, state);
    return state;
  }

  override read(...args: Parameters<RunLog["read"]>): Promise<LoggedEvent[]> {
    return this.patiently(() => super.read(...args));
  }

  override readBlobs(ids: readonly string[]): Promise<Map<string, Uint8Array>> {
    return this.patiently(() => super.readBlobs(ids));
  }

  override announce(runId: string, text: string): void {
    if (this.unsentLive.size === 0) setTimeout(() => this.sendLive(), LIVE_INTERVAL_MS).unref();
    this.unsentLive.set(runId, text);
  }

  override async delete(remove: (transaction: Transaction) => Promise<void>): Promise<void> {
    const removeAndTell = async (transaction: Transaction): Promise<void> => {
      await remove(transaction);
      await notify(transaction, { kind: "deleted" });
    };
    await pRetry(() => super.delete(removeAndTell), { minTimeout: 50, shouldRetry: ({ error }) => isDeadlock(error) });
  }

  protected override readonly assign = (run: RunState): Prisma.Sql[] => assignmentOf(null, run);

  protected override async tellOfDamage(advance: Advance): Promise<void> {
    const { runId, seq, status, news } = advance;
    await super.tellOfDamage(advance);
    await notify(this.team, { kind: "appended", from: this.id, runId, seq, status, news });
  }

  /** Sleep is not recorded in a team. A long pause costs a worker its runs, and a short one counts as work. */
  protected override withSleep(run: RunState): Promise<RunState> {
    return Promise.resolve(run);
  }

  /** Only this process's own writers to one run queue here. Whoever loses to another process decides again. */
  protected override inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    const options = {
      retries: MOST_LOST_RACES,
      minTimeout: 0,
      shouldRetry: ({ error }: { error: Error }) => isDuplicate(error),
    };
    const result = (this.turns.get(key) ?? Promise.resolve()).then(() => pRetry(work, options));
    const turn: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => this.turns.get(key) === turn && this.turns.delete(key));
    this.turns.set(key, turn);
    return result;
  }

  protected override async commit(write: Write): Promise<void> {
    const { before, after, news } = write;
    this.unsentLive.delete(after.id);
    const told = notification({
      kind: "appended",
      from: this.id,
      runId: after.id,
      seq: after.seq,
      status: after.status,
      news,
    });
    const whole = { ...write, consequences: [...assignmentOf(before, after), ...spendingOf(before, after), told] };
    let tries = 0;
    try {
      await this.patiently(() => {
        tries++;
        return super.commit(whole);
      });
    } catch (error) {
      // The connection may have broken between an earlier try's commit and the answer to it.
      if (tries === 1 || !isDuplicate(error) || !(await this.isStored(write))) throw error;
    }
  }

  private async isStored({ logged }: Write): Promise<boolean> {
    const [{ runId, seq }] = logged as [LoggedEvent];
    return JSON.stringify(await this.read(runId, { after: seq - 1, limit: logged.length })) === JSON.stringify(logged);
  }

  private patiently<T>(work: () => Promise<T>): Promise<T> {
    return pRetry(work, {
      retries: Infinity,
      minTimeout: 50,
      maxTimeout: 1000,
      randomize: true,
      maxRetryTime: OUTAGE_PATIENCE_MS,
      shouldRetry: ({ error }) => isDeadlock(error) || (isOutage(error) && !this.impatient.signal.aborted),
    });
  }

  private sendLive(): void {
    for (const [runId, text] of this.unsentLive)
      notify(this.team, { kind: "live", runId, text: text.slice(-LIVE_CHARACTERS) }).catch(() => undefined);
    this.unsentLive.clear();
  }

  private relay(message: Message): void {
    if (message.kind === "live") this.signals.emit("live", message.runId, message.text);
    if (message.kind === "deleted") {
      this.folds.clear();
      this.signals.emit("deleted");
    }
    if (message.kind !== "appended" || message.from === this.id) return;
    const { runId, seq, status, news } = message;
    let row: Promise<RunRow> | undefined;
    const readRow = (): Promise<RunRow> =>
      this.patiently(async () => {
        const found = await this.team.run.findUnique({ where: { id: runId }, select: { row: true } });
        if (!found) throw await unknownRun(this.team, runId);
        return parseRow(found);
      });
    this.signals.emit("appended", { runId, seq, status, news, events: [], row: () => (row ??= readRow()) });
  }
}

function spendingOf(before: RunState | null, after: RunState): Prisma.Sql[] {
  const usd = after.work.spending.pricedUsd - (before?.work.spending.pricedUsd ?? 0);
  return usd > 0 ? [addSpending(after.projectId, after.updatedAt, usd)] : [];
}

/** Notes who holds a run that is working, and asks for a worker for one that is queued. */
export function assignmentOf(before: RunState | null, after: RunState): Prisma.Sql[] {
  const statements: Prisma.Sql[] = [];
  const holder = (run: RunState | null): number | undefined =>
    run?.status === "working" ? run.worker?.seq : undefined;
  if (holder(before) !== holder(after)) {
    if (holder(before)) statements.push(Prisma.sql`DELETE FROM "Hold" WHERE "runId" = ${after.id}`);
    // A run that was copied from SQLite in the midst of its work has a holder that no worker answers to.
    const workerId = after.worker?.workerId ?? "";
    if (holder(after))
      statements.push(Prisma.sql`INSERT INTO "Hold" ("runId", "workerId") VALUES (${after.id}, ${workerId})`);
  }

  const hasJob = before?.status === "queued" && isOnItsWayToLand(before) === isOnItsWayToLand(after);
  if (after.status === "queued" && !hasJob) statements.push(runJob(after));
  return statements;
}
