import { EventEmitter } from "node:events";
import QuickLRU from "quick-lru";
import { UserFacingError } from "../run/errors";
import { Actor, EVENT_VERSION, RunEvent, type EventOf, type LoggedEvent } from "../run/events";
import { evolve, fold } from "../run/evolve";
import type { RunState } from "../run/state";
import { sleepSince } from "../settings/awake-clock";
import { withoutSecrets } from "../settings/secrets";
import { blobStatement, readBlobs } from "./blobs";
import { newId, type Database, type Statement, type Transaction } from "./database";
import type { Event as EventRow } from "./generated/client";
import { addNotice, isNews } from "./notices";
import { plainProjection, project, PROJECTION_VERSION } from "./projection";
import { unknownRun } from "./run-queries";

const MOST_FOLDS = 32;

export interface AppendOptions {
  actor: Actor;
  /** By default, the event before. */
  cause?: number;
  /** A command sent again with the same key does nothing. */
  commandKey?: string;
  /** Bytes that the events name. */
  blobs?: readonly Uint8Array[];
  /** A write that stands or falls with the events. */
  alongside?: (transaction: Transaction, before: RunState) => Promise<unknown>;
}

/** The event log. Its key, `(runId, seq)`, settles every race between people, workers and retries. */
export class RunLog {
  readonly signals = new EventEmitter<{
    /** Events are safely stored. This is only a nudge: the log is the truth. */
    appended: [run: RunState, events: LoggedEvent[], news: boolean];
    /** What a run is doing between events, such as the model's text so far. It is never stored. */
    live: [runId: string, text: string];
  }>().setMaxListeners(0);
  /** Folds of the runs in use, so that a step or a diff doesn't cost more as the log grows. */
  private readonly folds = new QuickLRU<string, RunState>({ maxSize: MOST_FOLDS });
  private writes: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    /** Hidden wherever they turn up. Prompts and pages are made from the log, so they never get them either. */
    private readonly secrets: () => readonly string[] = () => [],
  ) {}

  create(event: EventOf<"run.created">, commandKey?: string): Promise<RunState> {
    return this.inTurn(async () => {
      const repeated = await this.runOfCommand(commandKey);
      return repeated ? this.state(repeated) : this.write(newId(), null, [event], { actor: "person", commandKey });
    });
  }

  /** Decides on the very latest state, and stores what was decided. */
  append(runId: string, decide: (run: RunState) => RunEvent[], options: AppendOptions): Promise<RunState> {
    return this.inTurn(async () => {
      const before = await this.withSleep(await this.state(runId));
      if ((await this.runOfCommand(options.commandKey)) === runId) return before;
      const events = decide(before);
      return events.length > 0 ? this.write(runId, before, events, options) : before;
    });
  }

  async state(runId: string): Promise<RunState> {
    const known = this.folds.get(runId);
    if (known) return known;
    const log = await this.read(runId);
    if (log.length === 0) throw unknownRun(runId);
    // A write that came in during the read has left a newer fold.
    const state = this.folds.get(runId) ?? fold(log);
    this.folds.set(runId, state);
    return state;
  }

  /** In order, from just after `after`. */
  async read(runId: string, { after = 0, limit }: { after?: number; limit?: number } = {}): Promise<LoggedEvent[]> {
    const rows = await this.database.event.findMany({
      where: { runId, seq: { gt: after } },
      orderBy: { seq: "asc" },
      take: limit,
    });
    return rows.map(({ seq, at, actor, cause, type, version, data }) => ({
      runId,
      seq,
      at: at.getTime(),
      actor: Actor.parse(actor),
      cause,
      event: parseEvent({ runId, seq, type, version, data }),
    }));
  }

  /** The bytes that events name. */
  readBlobs(ids: readonly string[]): Promise<Map<string, Uint8Array>> {
    return readBlobs(this.database, ids);
  }

  /** Projects again every run that another version of the code projected. */
  async refreshProjections(): Promise<void> {
    const where = { projection: { lt: PROJECTION_VERSION } };
    for (const { id } of await this.database.run.findMany({ where, select: { id: true } })) {
      const state = await this.state(id);
      await this.database.$transaction((transaction) => project(transaction, state));
    }
  }

  /** Whoever writes first after a sleep, it must not pass for working time. */
  private async withSleep(run: RunState): Promise<RunState> {
    const ms = run.status === "working" ? sleepSince(run.updatedAt) : 0;
    return ms > 0 ? this.write(run.id, run, [{ type: "machine.slept", ms }], { actor: "harness" }) : run;
  }

  private async write(
    runId: string,
    before: RunState | null,
    events: RunEvent[],
    options: AppendOptions,
  ): Promise<RunState> {
    const last = before?.seq ?? 0;
    const at = Date.now();
    const logged = withoutSecrets(events, this.secrets()).map((event, index): LoggedEvent => ({
      runId,
      seq: last + index + 1,
      at,
      actor: options.actor,
      cause: index === 0 ? (options.cause ?? before?.seq ?? null) : last + index,
      event: RunEvent.parse(event),
    }));
    const after = before ? logged.reduce(evolve, before) : fold(logged);
    const news = isNews(before, after);

    const statements = [
      ...(options.blobs ?? []).map(blobStatement),
      ...logged.map((event, index) => eventStatement(event, index === 0 ? options.commandKey : undefined)),
    ];
    // Nearly every step of an agent takes the first way.
    const plain = before && !news && !options.alongside && plainProjection(after, before);
    if (plain) await this.database.writeDirectly([...statements, plain]);
    else {
      await this.database.$transaction(async (transaction) => {
        for (const { sql, args } of statements) await transaction.$executeRawUnsafe(sql, ...args);
        await project(transaction, after);
        if (news) await addNotice(transaction, after);
        if (before) await options.alongside?.(transaction, before);
      });
    }

    this.folds.set(runId, after);
    this.signals.emit("appended", after, logged, news);
    return after;
  }

  private async runOfCommand(commandKey: string | undefined): Promise<string | undefined> {
    if (commandKey === undefined) return undefined;
    return (await this.database.event.findUnique({ where: { commandKey }, select: { runId: true } }))?.runId;
  }

  /** SQLite takes one writer at a time, so writers queue here and don't collide there. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.writes.then(work);
    this.writes = result.catch(() => undefined);
    return result;
  }
}

function parseEvent({
  runId,
  seq,
  type,
  version,
  data,
}: Omit<EventRow, "at" | "actor" | "cause" | "commandKey">): RunEvent {
  const event = version <= EVENT_VERSION && RunEvent.safeParse({ ...JSON.parse(data), type }).data;
  if (event) return event;
  throw new UserFacingError(
    "environment",
    `Event ${seq} of run ${runId} (${type}) was written by a newer Holdpoint, or is damaged: upgrade, or restore a back-up.`,
  );
}

function eventStatement(
  { runId, seq, at, actor, cause, event: { type, ...data } }: LoggedEvent,
  commandKey?: string,
): Statement {
  return {
    sql: `INSERT INTO "Event" ("runId", "seq", "type", "version", "data", "actor", "cause", "at", "commandKey")
          VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    args: [runId, seq, type, EVENT_VERSION, JSON.stringify(data), actor, cause, new Date(at), commandKey ?? null],
  };
}
