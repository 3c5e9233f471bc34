import { UserFacingError } from "../core/base/errors";
import type { Damage } from "../core/model/damage";
import { DEFAULT_LIMITS, type Task } from "../core/model/task";
import { Status } from "../core/run/events";
import { fold } from "../core/run/evolve";
import { hasEnded, type RunState } from "../core/run/state";
import { rowOf, type RunRow } from "../core/views/row";
import { viewOf, type RunView } from "../core/views/view";
import type { Transaction } from "./database";
import { isPostgres } from "./dialect";
import { PROJECTION_VERSION } from "./versions";

/** The run has no log that can be read: it is unknown, deleted or damaged. Whoever works on many runs goes on to the next. */
export class NoLog extends UserFacingError {}

/** For `catch`. */
export function unlessNoLog(error: unknown): undefined {
  if (!(error instanceof NoLog)) throw error;
}

const remedy = (runId: string): string => `restore a back-up, or delete the run with "holdpoint delete ${runId}"`;

export function damagedEvent(runId: string, seq: number): Damage {
  const message = `Event ${seq} of run ${runId} is damaged, or was written by a newer Holdpoint: upgrade, ${remedy(runId)}.`;
  return { message, blob: null };
}

export function damagedBlob(runId: string, blob: string): Damage {
  return { message: `A stored file of run ${runId} (${blob.slice(0, 12)}) is damaged: ${remedy(runId)}.`, blob };
}

export const parseDamage = (stored: string | null | undefined): Damage | undefined =>
  stored ? (JSON.parse(stored) as Damage) : undefined;

/**
 * Has a run's row and view say that it is damaged, and gives the row if that is news. With no log to project, they stay
 * as they were last written, except that an open run is blocked.
 */
export async function markDamaged(transaction: Transaction, id: string, damage: Damage): Promise<RunRow | null> {
  // A write, so that the row is locked against other processes from before it is read.
  await transaction.run.updateMany({ where: { id }, data: { id } });
  const stored = await transaction.run.findUnique({ where: { id } });
  if (!stored) return null;
  const known = parseDamage(stored.damage);
  const isLog = damage.blob === null;
  if (known && (!isLog || (known.blob === null && stored.projection === PROJECTION_VERSION))) return null;

  // An earlier version may have written them, with fewer fields.
  const blank = blankRun(id, stored.projectId, new Date(`${stored.day}T00:00`).getTime());
  const status = Status.parse(stored.status);
  const last = whatIsLeft<RunRow>(stored.row);
  const priced = { pricedUsd: last.usage?.costUsd ?? 0 };
  const row: RunRow = { ...rowOf(blank), status, ...priced, ...last, damage };
  const view: RunView = {
    ...viewOf(blank),
    status,
    waits: false,
    ...priced,
    ...whatIsLeft<RunView>(stored.view),
    damage,
  };
  if (isLog && !hasEnded(status)) {
    const blocked = { status: "blocked", checkpoint: null } as const;
    Object.assign(row, blocked, { reason: "environment", standing: damage.message });
    Object.assign(view, blocked, {
      activity: null,
      waits: false,
      stop: { reason: "environment", message: damage.message },
    });
    if (isPostgres(transaction)) await transaction.hold.deleteMany({ where: { runId: id } });
  }
  const data = {
    status: row.status,
    reason: row.reason,
    row: JSON.stringify(row),
    view: JSON.stringify(view),
    damage: JSON.stringify(damage),
    projection: isLog ? PROJECTION_VERSION : undefined,
  };
  await transaction.run.update({ where: { id }, data });
  return row;
}

/** A row or a view may be damaged along with the log. */
function whatIsLeft<T>(json: string): Partial<T> {
  try {
    return JSON.parse(json) as Partial<T>;
  } catch {
    return {};
  }
}

function blankRun(runId: string, projectId: string, at: number): RunState {
  const choices = { reviewPlan: false, yes: false, noSandbox: false, model: null, routes: {}, priority: 0 };
  const task: Task = {
    goal: `Run ${runId}`,
    done: { kind: "refactor" },
    target: "",
    protect: [],
    limits: DEFAULT_LIMITS,
    ...choices,
  };
  const event = { type: "run.created", projectId, taskId: runId, task, review: null } as const;
  return fold([{ runId, seq: 1, at, actor: "person", cause: null, event }]);
}
