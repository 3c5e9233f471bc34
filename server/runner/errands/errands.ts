import { doesErrands } from "../../config/environment";
import { messageOf, UserFacingError } from "../../core/base/errors";
import type { ErrandName } from "../../core/model/errand";
import { dueErrands, isDue, startErrand } from "../../core/run/errands";
import type { RunEvent } from "../../core/run/events";
import type { RunState } from "../../core/run/state";
import type { FolderUse } from "../../repository/folder-users";
import { unlessNoLog } from "../../store/damage";
import type { Advance } from "../../store/log";
import { getProject, type Project } from "../../store/projects";
import { idsUnderReview } from "../../store/run-queries";
import type { App } from "../app";
import { Superseded } from "../journal";
import { requireConsent, snapshotOfRun, type ErrandContext, type ErrandTable } from "./errand";
import { gatherEvidence } from "./evidence";

const LOOK_AROUND_MS = 60_000;
const WATCH_FOLDER_MS = 200;

const ERRANDS: ErrandTable = {
  pictures: async (context) => (await import("./pictures")).takePictures(context),
  evidence: gatherEvidence,
};

/** In a team: which worker this is, and whether another one still lives. */
export interface Colleagues {
  workerId: string;
  isAlive(workerId: string): Promise<boolean>;
}

/** Does the errands of the runs that wait for a review, one at a time. The log says which are due, so a restart loses none. */
export class Errands {
  /** Runs to look at, in the order in which they came. */
  private readonly waiting = new Set<string>();
  /** Runs that had nothing due, and have had no event since. */
  private readonly settled = new Set<string>();
  private current: { runId: string; stop: AbortController } | null = null;
  private working: Promise<void> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly app: App,
    private readonly colleagues?: Colleagues,
  ) {}

  start(): void {
    if (!doesErrands(this.app.config.env)) return;
    this.app.store.log.signals
      .on("appended", (advance) => this.notice(advance))
      .on("deleted", () => void this.stopIfDeleted().catch(console.error))
      .on("reset", () => this.settled.clear());
    const lookAround = (): void => void this.lookAround().catch(() => undefined);
    this.timer = setInterval(lookAround, LOOK_AROUND_MS).unref();
    lookAround();
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.timer);
    this.current?.stop.abort();
    await this.working;
  }

  private notice({ runId, status }: Advance): void {
    this.settled.delete(runId);
    if (status === "waiting_approval") this.add(runId);
    else if (this.current?.runId === runId) this.current.stop.abort();
  }

  /** The news doesn't say which run was deleted. */
  private async stopIfDeleted(): Promise<void> {
    const { current } = this;
    if (current && !(await this.app.store.log.state(current.runId).catch(unlessNoLog))) current.stop.abort();
  }

  /** For those that waited when this process began, or whose worker has been lost since. */
  private async lookAround(): Promise<void> {
    for (const runId of await idsUnderReview(this.app.store.database)) if (!this.settled.has(runId)) this.add(runId);
  }

  private add(runId: string): void {
    if (this.closed) return;
    this.waiting.add(runId);
    this.working ??= this.work();
  }

  private async work(): Promise<void> {
    // A set's iterator also visits what is added on the way.
    for (const runId of this.waiting) {
      if (this.closed) break;
      this.waiting.delete(runId);
      await this.attend(runId).catch(unlessNoLog).catch(console.error);
      this.current = null;
    }
    this.working = null;
  }

  private async attend(runId: string): Promise<void> {
    const { store, clones } = this.app;
    const stop = new AbortController();
    this.current = { runId, stop };
    const run = await store.log.state(runId);
    const [errand] = dueErrands(run);
    if (!errand) {
      this.settled.add(runId);
      return;
    }
    if (await this.isAnothers(run, errand)) return;
    const project = await getProject(store.database, run.projectId);
    const known = run.errands[errand]?.seq;
    const start = (latest: RunState): RunEvent[] =>
      isDue(latest, errand) && latest.errands[errand]?.seq === known
        ? startErrand(latest, errand, this.colleagues?.workerId)
        : [];
    const started = await store.log.append(runId, start, { actor: "harness" });
    const own = started.errands[errand];
    if (!own || own.hasEnded || own.seq === known || own.workerId !== this.colleagues?.workerId) return;
    // Making way for a deletion is no crash, so the errand goes on afterwards under the same start.
    for (let isLeft = true; isLeft && !stop.signal.aborted;) {
      isLeft = await clones.use(project.location, stop.signal, (use) =>
        makingWay(use, (signal) => this.perform(project, started, errand, signal)),
      );
    }
  }

  /** The worker that gated the change has its commits and packages at hand, so it comes first. */
  private async isAnothers({ errands, worker }: RunState, errand: ErrandName): Promise<boolean> {
    const holder = errands[errand]?.workerId ?? worker?.workerId;
    if (!this.colleagues || !holder || holder === this.colleagues.workerId) return false;
    return this.colleagues.isAlive(holder);
  }

  private async perform(project: Project, run: RunState, errand: ErrandName, signal: AbortSignal): Promise<void> {
    const { app } = this;
    const record: ErrandContext["record"] = (events, blobs) => {
      const fenced = (latest: RunState): RunEvent[] => {
        if (!isDue(latest, errand) || latest.errands[errand]?.seq !== run.errands[errand]?.seq) throw new Superseded();
        return events;
      };
      return app.store.log.append(run.id, fenced, { actor: "harness", blobs });
    };
    let problem: string | null = null;
    try {
      signal.throwIfAborted();
      if (!isDue(await app.store.log.state(run.id), errand)) return;
      requireConsent(app, project, run);
      const clone = await app.clones.open(project.location);
      const snapshot = await snapshotOfRun(app, clone, run);
      await app.pool.withSpare(clone, (workspace) =>
        ERRANDS[errand]({ app, project, run, workspace, snapshot, signal, record }),
      );
    } catch (error) {
      if (signal.aborted || error instanceof Superseded) return;
      if (!(error instanceof UserFacingError)) console.error(error);
      problem = messageOf(error);
    }
    await record([{ type: "errand.ended", errand, problem }]).catch((error: unknown) => {
      if (!(error instanceof Superseded)) throw error;
    });
  }
}

/** Runs wait while their project's folder is wanted, so `work` is stopped at once. True if it is to begin again afterwards. */
async function makingWay(use: FolderUse, work: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
  const wanted = new AbortController();
  const timer = setInterval(() => use.isWanted() && wanted.abort(), WATCH_FOLDER_MS);
  await work(AbortSignal.any([use.signal, wanted.signal])).finally(() => clearInterval(timer));
  return wanted.signal.aborted && !use.isGoing();
}
