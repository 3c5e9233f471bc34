import { EventEmitter } from "node:events";
import QuickLRU from "quick-lru";
import { withoutSecrets } from "../config/secrets";
import { UserFacingError } from "../core/base/errors";
import type { Identity } from "../core/model/commit";
import type { Damage } from "../core/model/damage";
import { RunEvent, type Actor, type EventOf, type LoggedEvent, type Status } from "../core/run/events";
import { evolve, fold } from "../core/run/evolve";
import { latestResult } from "../core/run/gate-state";
import type { RunState } from "../core/run/state";
import { rowOf, type RunRow } from "../core/views/row";
import { sleepSince } from "../system/awake-clock";
import { addBlobs, readBlobs } from "./blobs";
import { damagedBlob, damagedEvent, markDamaged, NoLog, parseDamage, unlessNoLog } from "./damage";
import { inBatches, newId, type Database, type Transaction } from "./database";
import { parseEvent, readEventRows, rowOfEvent } from "./event-rows";
import { Prisma } from "./generated/client";
import { addNotice, isNews } from "./notices";
import { project } from "./projection";
import { getView, unknownRun } from "./run-queries";
import { tellOfUndo } from "./undos";
import { PROJECTION_VERSION } from "./versions";

const MOST_FOLDS = 32;
const LONGEST_DELETION_MS = 60 * 60_000;

export interface AppendOptions {
  actor: Actor;
  /** Which person, in a team. */
  person?: Identity;
  /** By default, the event before. */
  cause?: number;
  /** A command sent again with the same key does nothing. */
  commandKey?: string;
  /** Bytes that the events name. */
  blobs?: readonly Uint8Array[];
  /** Another write, made in the same transaction as the events. */
  alongside?: (transaction: Transaction, before: RunState) => Promise<unknown>;
}

/** How far a run has come. */
export interface Advance {
  runId: string;
  seq: number;
  status: Status;
  /** It has just come to need a person, or ended. */
  news: boolean;
  /** Empty if another process wrote them. */
  events: readonly LoggedEvent[];
  /** As of `seq`, or later. Every caller gets the same object. */
  row(): RunRow | Promise<RunRow>;
}

/** All that one transaction stores. */
export interface Write {
  before: RunState | null;
  after: RunState;
  logged: LoggedEvent[];
  news: boolean;
  options: AppendOptions;
  /** Further statements that a team's log runs in the same transaction. */
  consequences?: Prisma.Sql[];
}

/** The event log. Its key, `(runId, seq)`, settles every race between people, workers and retries. */
export class RunLog {
  readonly signals = new EventEmitter<{
    /** Events are safely stored. A listener that may have missed this signal must read the log. */
    appended: [Advance];
    /** What a run is doing between events, such as the model's text so far. It is never stored. */
    live: [runId: string, text: string];
    /** Signals may have been missed. Whoever follows the log must start over. */
    reset: [];
    /** Runs or a project have been deleted. The table of deletions says which. */
    deleted: [];
  }>().setMaxListeners(0);
  /** Folds of the runs in use, so that a step or a diff doesn't cost more as the log grows. */
  protected readonly folds = new QuickLRU<string, RunState>({ maxSize: MOST_FOLDS });
  private writes: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    /** Hidden wherever they turn up. Prompts and pages are made from the log, so they never get them either. */
    private readonly secrets: () => readonly string[] = () => [],
  ) {}

  create(
    event: EventOf<"run.created">,
    commandKey?: string,
    person?: Identity,
    blobs?: readonly Uint8Array[],
  ): Promise<RunState> {
    const runId = newId();
    return this.inTurn(runId, async () => {
      const repeated = await this.runOfCommand(commandKey);
      return repeated
        ? this.state(repeated)
        : this.write(runId, null, [event], { actor: "person", person, commandKey, blobs });
    });
  }

  /** Decides on the very latest state, and stores what was decided. `decide` may be called more than once. */
  append(runId: string, decide: (run: RunState) => RunEvent[], options: AppendOptions): Promise<RunState> {
    return this.inTurn(runId, async () => {
      const before = await this.withSleep(await this.state(runId));
      if ((await this.runOfCommand(options.commandKey)) === runId) return this.state(runId);
      const events = decide(before);
      return events.length > 0 ? this.write(runId, before, events, options) : before;
    });
  }

  async state(runId: string): Promise<RunState> {
    const known = this.folds.get(runId);
    if (known) return known;
    const log = await this.read(runId);
    if (log.length === 0) throw await this.noEvents(runId);
    // A write that came in during the read has left a newer fold.
    const state = this.folds.get(runId) ?? (await this.foldStored(runId, log));
    this.folds.set(runId, state);
    return state;
  }

  /** In order, from just after `after`. */
  async read(runId: string, { after = 0, limit }: { after?: number; limit?: number } = {}): Promise<LoggedEvent[]> {
    const where = Prisma.sql`"runId" = ${runId} AND "seq" > ${after}`;
    const rows = await readEventRows(this.database, where, limit);
    const events: LoggedEvent[] = [];
    for (const row of rows) {
      const seq = after + events.length + 1;
      const logged = row.seq === seq && parseEvent(row);
      if (!logged) throw await this.damagedAt(runId, seq);
      events.push(logged);
    }
    return events;
  }

  /** The bytes that events name. An id that no run names is passed over. */
  async readBlobs(ids: readonly string[]): Promise<Map<string, Uint8Array>> {
    const blobs = await readBlobs(this.database, ids);
    for (const lacking of inBatches(ids.filter((id) => !blobs.has(id)))) {
      const uses = await this.database.blobUse.findMany({ where: { blobId: { in: lacking } }, distinct: "runId" });
      for (const { runId, blobId } of uses) await this.noteDamage(runId, damagedBlob(runId, blobId));
      if (uses[0]) throw new UserFacingError("environment", damagedBlob(uses[0].runId, uses[0].blobId).message);
    }
    return blobs;
  }

  /** Reads a run's whole log afresh, and the files that it now rests on. Like any read, it notes and throws damage. */
  async examine(runId: string): Promise<RunState> {
    this.folds.delete(runId);
    const run = await this.state(runId);
    const files = run.change.files.flatMap(({ content }) => content?.blob ?? []);
    await this.readBlobs([...files, ...(latestResult(run.gate)?.outputs ?? []).map(({ blob }) => blob)]);
    return run;
  }

  /** The one write that takes something out of the log. */
  async delete(remove: (transaction: Transaction) => Promise<void>): Promise<void> {
    await this.inTurn("", async () => {
      await this.database.$transaction(remove, { timeout: LONGEST_DELETION_MS });
      this.folds.clear();
    });
    await this.refreshProjections();
    this.signals.emit("deleted");
  }

  /** Shows watchers what a run is doing between events. */
  announce(runId: string, text: string): void {
    this.signals.emit("live", runId, text);
  }

  /** Projects again every run that an earlier version of the code projected, or whose damage has been mended. */
  async refreshProjections(): Promise<void> {
    await this.restoreMended();
    const outdated = { projection: { lt: PROJECTION_VERSION } };
    for (const { id } of await this.database.run.findMany({ where: outdated, select: { id: true } })) {
      const state = await this.state(id).catch(unlessNoLog);
      if (!state) continue;
      // Earlier versions did not tell a run of its undo.
      await tellOfUndo(this, state);
      await this.database.$transaction(async (transaction) => {
        // Another process may have got there first, and with later events.
        const data = { projection: PROJECTION_VERSION };
        const { count } = await transaction.run.updateMany({ where: { id, ...outdated }, data });
        if (count > 0) await project(transaction, state);
      });
    }
  }

  private async restoreMended(): Promise<void> {
    const marked = { damage: { not: null } };
    for (const { id, damage } of await this.database.run.findMany({
      where: marked,
      select: { id: true, damage: true },
    })) {
      const blob = parseDamage(damage)?.blob;
      if (blob && !(await readBlobs(this.database, [blob])).has(blob)) continue;
      const state = await this.state(id).catch(unlessNoLog);
      if (!state) continue;
      await this.database.$transaction(async (transaction) => {
        const { count } = await transaction.run.updateMany({
          where: { id, damage },
          data: { damage: null, projection: 0 },
        });
        if (count === 0 || blob) return;
        for (const statement of this.assign(state)) await transaction.$executeRaw(statement);
      });
    }
  }

  /** What hands a run that was set aside to a worker again. One person's queue needs only its status. */
  protected readonly assign: (run: RunState) => Prisma.Sql[] = () => [];

  /** An event can be well formed and still make no sense where it stands. */
  private async foldStored(runId: string, log: readonly LoggedEvent[]): Promise<RunState> {
    let seq = 1;
    try {
      return log.slice(1).reduce(
        (run, logged) => {
          seq = logged.seq;
          return evolve(run, logged);
        },
        fold(log.slice(0, 1)),
      );
    } catch {
      throw await this.damagedAt(runId, seq);
    }
  }

  private async noEvents(runId: string): Promise<NoLog> {
    const isListed = (await this.database.run.count({ where: { id: runId } })) > 0;
    return isListed ? this.damagedAt(runId, 1) : unknownRun(this.database, runId);
  }

  private async damagedAt(runId: string, seq: number): Promise<NoLog> {
    const damage = damagedEvent(runId, seq);
    this.folds.delete(runId);
    await this.noteDamage(runId, damage);
    return new NoLog("environment", damage.message);
  }

  private async noteDamage(runId: string, damage: Damage): Promise<void> {
    const row = await this.database.$transaction((transaction) => markDamaged(transaction, runId, damage));
    if (!row) return;
    const { seq } = await getView(this.database, runId);
    await this.tellOfDamage({ runId, seq, status: row.status, news: false, events: [], row: () => row });
  }

  protected tellOfDamage(advance: Advance): Promise<void> | void {
    this.signals.emit("appended", advance);
  }

  /** Records that the machine has slept, before any other write, so that the sleep doesn't count as working time. */
  protected async withSleep(run: RunState): Promise<RunState> {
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
      event: RunEvent.parse(options.person ? { ...event, person: options.person } : event),
    }));
    const after = before ? logged.reduce(evolve, before) : fold(logged);
    const news = isNews(before, after);
    await this.commit({ before, after, logged, news, options });

    this.folds.set(runId, after);
    let row: RunRow | undefined;
    const { seq, status } = after;
    this.signals.emit("appended", { runId, seq, status, news, events: logged, row: () => (row ??= rowOf(after)) });
    return after;
  }

  protected async commit({ before, after, logged, news, options, consequences = [] }: Write): Promise<void> {
    const rows = logged.map((event, index) => rowOfEvent(event, index === 0 ? options.commandKey : undefined));
    await this.database.$transaction(async (transaction) => {
      const stored = rows.map(({ data }) => data);
      await addBlobs(transaction, after.id, options.blobs ?? [], stored);
      await transaction.event.createMany({ data: rows });
      await project(transaction, after, before);
      if (news) await addNotice(transaction, after);
      if (before) await options.alongside?.(transaction, before);
      for (const statement of consequences) await transaction.$executeRaw(statement);
    });
  }

  /** The run that the command with this key wrote to, if it has been carried out. */
  async runOfCommand(commandKey: string | undefined): Promise<string | undefined> {
    if (commandKey === undefined) return undefined;
    return (await this.database.event.findUnique({ where: { commandKey }, select: { runId: true } }))?.runId;
  }

  /** SQLite takes one writer at a time, so writers queue here and don't collide there. */
  protected inTurn<T>(_runId: string, work: () => Promise<T>): Promise<T> {
    const result = this.writes.then(work);
    this.writes = result.catch(() => undefined);
    return result;
  }
}
