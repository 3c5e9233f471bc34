import { doesErrands } from "../../config/environment";
import { messageOf, UserFacingError } from "../../core/base/errors";
import type { ErrandName } from "../../core/model/errand";
import { dueErrands, isDue, startErrand } from "../../core/run/errands";
import type { RunEvent } from "../../core/run/events";
import type { RunState } from "../../core/run/state";
import { unlessNoLog } from "../../store/damage";
import type { Advance } from "../../store/log";
import { getProject, type Project } from "../../store/projects";
import { idsUnderReview } from "../../store/run-queries";
import type { App } from "../app";
import { Superseded } from "../journal";
import { requireConsent, snapshotOfRun, type ErrandContext, type ErrandTable } from "./errand";
import { gatherEvidence } from "./evidence";

const LOOK_AROUND_MS = 60_000;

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
      .on("deleted", () => this.current?.stop.abort())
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
    await clones.use(project.location, stop.signal, ({ signal }) => this.perform(project, started, errand, signal));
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
