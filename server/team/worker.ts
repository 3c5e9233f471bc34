import { EventEmitter, once } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger as JobLogger, runTaskList, type Job, type Task, type WorkerPool } from "graphile-worker";
import manifest from "../../package.json" with { type: "json" };
import type { Logger } from "../config/logger";
import { readSettings } from "../config/stored-settings";
import type { App } from "../runner/app";
import { driveRun } from "../runner/loop";
import { unlessNoLog } from "../store/damage";
import type { Advance } from "../store/log";
import { explainFailure } from "../store/postgres/database";
import { BaseCheckJob, RunJob } from "../store/postgres/jobs";
import type { Team } from "../store/postgres/team";
import {
  beat,
  HEARTBEAT_MS,
  lockedBy,
  locksOf,
  release,
  unlockJobs,
  untilReleased,
  type WorkerFacts,
} from "../store/postgres/workers";
import { getProject } from "../store/projects";
import { describeDeletion } from "../store/run-queries";
import { shareBaseChecks } from "./base-checks";
import { JobClaim } from "./job-claim";
import { everyBeat, startSweeping, takeBack } from "./sweep";

const POLL_MS = 1000;
const AVOID_MS = 60_000;

/** One machine's part in a team: it takes jobs from graphile-worker, and shows that it lives. */
export class TeamWorker {
  /** What stops each run in hand. */
  private readonly claims = new Map<JobClaim, AbortController>();
  private readonly jobsInHand = new Set<Job>();
  /** Locks that were in this worker's name at the last beat, with no job in hand behind them. */
  private strayLocks: string[] = [];
  /** Jobs of named queues that have just been done. */
  private readonly justDone: Job[] = [];
  /** By project, until when. */
  private readonly avoided = new Map<string, number>();
  private lastBeatAt = 0;
  private readonly shareBaseCheck: ReturnType<typeof shareBaseChecks>;
  private running: { jobs: WorkerPool; stopBeats: (() => Promise<void>)[] } | undefined;
  private isClosing = false;

  constructor(
    readonly id: string,
    private readonly app: App,
    private readonly team: Team,
    private readonly logger: Logger,
  ) {
    this.shareBaseCheck = shareBaseChecks(team.database);
  }

  async start(): Promise<void> {
    const { team, logger } = this;
    const { home, sandbox } = this.app.pool.machine;
    team.log.signals.on("appended", (advance) => this.notice(advance)).on("reset", () => this.lookAgain());
    this.app.baseChecks.onNews = (projectId, news) => void this.shareBaseCheck(projectId, news).catch(console.error);

    const slots = readSettings(home).parallelRuns;
    const events = new EventEmitter();
    const jobs = runTaskList(
      {
        concurrency: slots,
        pollInterval: POLL_MS,
        noHandleSignals: true,
        events,
        forbiddenFlags: () => this.beforeFetch(),
        logger: new JobLogger(() => (level, message) => /error|warning/.test(level) && logger.warn(message)),
      },
      {
        run: this.task((payload) => this.run(RunJob.parse(payload))),
        check_base: this.task((payload) => this.checkBase(payload)),
      },
      team.database.pool,
    );
    const facts: WorkerFacts = {
      id: this.id,
      host: hostname(),
      pid: process.pid,
      version: manifest.version,
      startedAt: new Date(),
      poolId: jobs.id,
      slots,
      sandboxProblem: sandbox.problem,
    };
    const stopBeats = [
      everyBeat(() => this.beat(facts), logger),
      everyBeat(() => this.dropStrays(jobs.id), logger),
      startSweeping(team, logger),
    ];
    this.running = { jobs, stopBeats };
    await Promise.all([firstFetch(events), this.beat(facts)]).catch((error: unknown) => {
      throw explainFailure(error);
    });
    logger.info({ slots }, "Ready for runs");
  }

  /** Interrupts its runs, which go on elsewhere at once. */
  async close(): Promise<void> {
    if (!this.running || this.isClosing) return;
    this.isClosing = true;
    const { jobs, stopBeats } = this.running;
    const { database, log } = this.team;
    log.stopWaiting();
    const stopped = jobs.gracefulShutdown();
    for (const stop of this.claims.values()) stop.abort();
    await this.app.baseChecks.close();
    await Promise.allSettled([stopped]);
    await Promise.all(stopBeats.map((stop) => stop()));
    // If this fails, the sweep removes the worker once its heartbeats stop.
    await unlockJobs(database, jobs.id)
      .then(() => database.worker.deleteMany({ where: { id: this.id } }))
      .catch(() => undefined);
  }

  private async beat(facts: WorkerFacts): Promise<void> {
    const sentAt = Date.now();
    await beat(this.team.database, facts);
    this.lastBeatAt = sentAt;
  }

  /** Waits while others may take this worker for lost, since they would take its runs back. Gives the projects to leave. */
  private async beforeFetch(): Promise<string[]> {
    // graphile-worker fetches again before it has freed the queue. The next run to land would lose its place to a new one.
    for (const job of this.justDone.splice(0)) await untilReleased(this.team.database, job).catch(() => undefined);
    while (!this.isClosing && Date.now() - this.lastBeatAt > 3 * HEARTBEAT_MS) await sleep(50);
    return [...this.avoided].flatMap(([projectId, until]) => (until > Date.now() ? [projectId] : []));
  }

  private task(perform: (payload: unknown) => Promise<void>): Task {
    return async (payload, { job }) => {
      this.jobsInHand.add(job);
      try {
        await this.team.settings.refresh();
        await perform(payload);
      } finally {
        this.jobsInHand.delete(job);
        if (job.job_queue_id !== null) this.justDone.push(job);
      }
    };
  }

  private async run(job: RunJob): Promise<void> {
    const avoid = (projectId: string): void => {
      this.logger.warn(
        { projectId, runId: job.runId },
        "This machine can't work on a project, and leaves it to others for a minute",
      );
      this.avoided.set(projectId, Date.now() + AVOID_MS);
    };
    const claim = new JobClaim(this.team.database, this.id, job, avoid);
    const stop = new AbortController();
    if (this.isClosing) stop.abort();
    this.claims.set(claim, stop);
    const began = performance.now();
    await driveRun(this.app, job.runId, stop.signal, claim).finally(() => this.claims.delete(claim));
    if (claim.startedAfter === Infinity) return;
    const { status, phase } = (await this.team.log.state(job.runId).catch(unlessNoLog)) ?? {};
    this.logger.info({ runId: job.runId, status, phase, ms: Math.round(performance.now() - began) }, "Left a run");
  }

  private async checkBase(payload: unknown): Promise<void> {
    const { projectId } = BaseCheckJob.parse(payload);
    if (await describeDeletion(this.team.database, projectId)) return;
    const project = await getProject(this.team.database, projectId);
    const { baseChecks } = this.app;
    baseChecks.start(project);
    await baseChecks.finished(project);
    if (this.isClosing) throw new Error("The worker stopped in the midst of a check, which another will make.");
    await this.shareBaseCheck(project.id, { progress: null });
  }

  /** News from before a claim's own start may arrive after it. */
  private notice({ runId, seq, status }: Pick<Advance, "runId" | "seq" | "status">): void {
    for (const [{ job, startedAfter }, stop] of this.claims)
      if (job.runId === runId && seq > startedAfter && status !== "working") stop.abort();
  }

  /** After a gap in the news, in which a run may have been cancelled or given to another worker. */
  private lookAgain(): void {
    for (const [claim, stop] of this.claims) {
      this.team.log.state(claim.job.runId).then(({ seq, status, worker }) => {
        const isHeld = status === "working" && worker?.seq === claim.startedAfter + 1;
        if (seq > claim.startedAfter && !isHeld) stop.abort();
      }, console.error);
    }
  }

  /** An outage can leave a run or a job in this worker's name that it has let go of, or never heard that it got. */
  private async dropStrays(poolId: string): Promise<void> {
    const { database, log } = this.team;
    for (const held of await database.hold.findMany({ where: { workerId: this.id } })) {
      const isStray = (): boolean => ![...this.claims.keys()].some(({ job }) => job.runId === held.runId);
      if (isStray()) await takeBack(log, held, "outage", isStray);
    }
    const locked = await lockedBy(database, poolId);
    const strays = locked.filter((lock) => ![...this.jobsInHand].flatMap(locksOf).includes(lock));
    const lasting = strays.filter((lock) => this.strayLocks.includes(lock));
    if (lasting.length > 0) await release(database, poolId, lasting);
    this.strayLocks = strays;
  }
}

/** graphile-worker keeps the outcome of its first query for good, so a worker whose first fetch fails must not go on. */
async function firstFetch(events: EventEmitter): Promise<void> {
  const failed = once(events, "worker:getJob:error").then(([event]) =>
    Promise.reject((event as { error: Error }).error),
  );
  await Promise.race([failed, once(events, "worker:getJob:empty"), once(events, "job:start")]);
}
