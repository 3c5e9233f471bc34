import { UserFacingError } from "../../core/base/errors";
import type { ForgeRepository, ForgeSite } from "../../core/model/forge";
import { landingBranch } from "../../core/model/landing-branch";
import type { RunEvent } from "../../core/run/events";
import {
  hasAllowance,
  ofLastHour,
  pauseAfter,
  pauseAfterFaults,
  wholeLookEvery,
  type Spent,
} from "../../core/run/pull/pace";
import { hasEnded, type RunState } from "../../core/run/state";
import { unless } from "../../landing/forge/faults";
import { unlessNoLog } from "../../store/damage";
import type { Advance } from "../../store/log";
import { idsOnForges } from "../../store/run-queries";
import type { App } from "../app";

const BEAT_MS = 1000;

interface Followed {
  dueAt: number;
  /** When it last had news, and when it was last read whole. */
  newsAt: number;
  readAt: number;
  touchedAt: string | null;
  /** In a row. */
  faults: number;
  /** Known once its run has been read. */
  site?: ForgeSite;
}

const awaitsForge = (run: RunState): boolean => run.status === "blocked" && run.stop.awaitsForge === true;

/** Follows open pull requests by polling, one at a time, and resumes the runs that wait for a forge. It stores nothing. */
export class PullWatcher {
  private readonly followed = new Map<string, Followed>();
  /** By forge. */
  private readonly spent = new Map<string, Spent[]>();
  private readonly stop = new AbortController();
  private working: Promise<void> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private hasListed = false;

  constructor(private readonly app: Pick<App, "config" | "store" | "clones" | "forges" | "clock">) {}

  start(): void {
    this.app.store.log.signals
      .on("appended", (advance) => void this.notice(advance).catch(unlessNoLog).catch(console.error))
      .on("reset", () => (this.hasListed = false));
    this.timer = setInterval(() => {
      this.working ??= this.lookAround()
        .catch(() => void (this.hasListed = false))
        .finally(() => (this.working = null));
    }, BEAT_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    this.stop.abort();
    await this.working;
  }

  /** A whole look, now, because a person asks. A fault of the forge's is recorded in the run. */
  async refresh(runId: string): Promise<RunState> {
    const { lookAtPull } = await import("./look");
    const { log } = this.app.store;
    await lookAtPull(this.app, await log.state(runId), { since: null, signal: this.stop.signal }).catch(
      unlessExplained,
    );
    const run = await log.state(runId);
    if (run.pull?.state === "open") this.follow(runId).newsAt = this.app.clock.now();
    return run;
  }

  /** Looks at those that are due, the longest overdue first. */
  async lookAround(): Promise<void> {
    const { store, clock } = this.app;
    if (!this.hasListed) for (const runId of await idsOnForges(store.database)) this.follow(runId, false);
    this.hasListed = true;
    const due = [...this.followed].filter(([, { dueAt }]) => dueAt <= clock.now());
    for (const [runId, followed] of due.sort(([, a], [, b]) => a.dueAt - b.dueAt)) {
      if (this.stop.signal.aborted) return;
      if (followed.site && !this.mayAsk(followed.site)) continue;
      await this.attend(runId, followed).catch((error: unknown) => {
        if (!(error instanceof UserFacingError) && !this.stop.signal.aborted) console.error(error);
        followed.dueAt = clock.now() + pauseAfterFaults(++followed.faults);
      });
    }
  }

  private async notice(advance: Advance): Promise<void> {
    if (!advance.news) return;
    const { pullRequest, awaitsForge } = await advance.row();
    if (pullRequest?.state !== "open" && !awaitsForge) return;
    const followed = this.follow(advance.runId);
    followed.newsAt = this.app.clock.now();
    followed.dueAt = followed.newsAt + (awaitsForge ? pauseAfterFaults(followed.faults) : pauseAfter(0));
  }

  /** One that is found at a start has been read whole before, and need not be at once again. */
  private follow(runId: string, isFresh = true): Followed {
    const now = this.app.clock.now();
    const followed = this.followed.get(runId) ?? {
      dueAt: now,
      newsAt: isFresh ? now : 0,
      readAt: now,
      touchedAt: null,
      faults: 0,
    };
    this.followed.set(runId, followed);
    return followed;
  }

  private mayAsk({ kind, url }: ForgeSite, look: "any" | "routine" = "any"): boolean {
    return kind !== "github" || hasAllowance(this.spent.get(url) ?? [], this.app.clock.now(), look);
  }

  private async attend(runId: string, followed: Followed): Promise<void> {
    const { store, clock } = this.app;
    const run = await store.log.state(runId).catch(unlessNoLog);
    const repository = run?.delivery?.pull?.repository;
    if (run && repository && awaitsForge(run)) return this.resume(run, repository, followed);
    // One that is on its way to the forge keeps its count of faults.
    if (run?.status === "queued" || (run?.landing && !hasEnded(run.status)))
      return void (followed.dueAt = clock.now() + pauseAfter(0));
    if (!repository || run.pull?.state !== "open") return void this.followed.delete(runId);
    followed.site = repository;
    if (!this.mayAsk(repository)) return;

    const { lookAtPull } = await import("./look");
    const isWhole =
      clock.now() - followed.readAt >= wholeLookEvery(this.followed.size) && this.mayAsk(repository, "routine");
    const since = isWhole ? null : (followed.touchedAt ?? run.pull.touchedAt);
    const before = this.app.forges.counted(repository);
    followed.touchedAt = await lookAtPull(this.app, run, { since, signal: this.stop.signal }).finally(() => {
      const requests = this.app.forges.counted(repository) - before;
      const spent = ofLastHour(this.spent.get(repository.url) ?? [], clock.now());
      if (requests > 0) this.spent.set(repository.url, [...spent, { at: clock.now(), requests }]);
    });
    const now = clock.now();
    if (followed.touchedAt !== since) followed.readAt = now;
    if ((await store.log.state(runId)).seq !== run.seq) followed.newsAt = now;
    followed.faults = 0;
    followed.dueAt = now + pauseAfter(now - followed.newsAt);
  }

  private async resume(run: RunState, repository: ForgeRepository, followed: Followed): Promise<void> {
    const forge = await this.app.forges.open(repository);
    const asking = forge.findPull({ branch: landingBranch(run), fork: run.delivery?.pull?.fork ?? null });
    // A refusal is an answer too, and the run then stops with that as its cause.
    await unless(["permission", "not_found", "refused"], asking);
    // A forge may answer reads and still fail each write, so this counts as a fault until the landing is through.
    followed.dueAt = this.app.clock.now() + pauseAfterFaults(++followed.faults);
    const goOn = (latest: RunState): RunEvent[] =>
      awaitsForge(latest) ? [{ type: "run.resumed", limits: latest.limits }] : [];
    await this.app.store.log.append(run.id, goOn, { actor: "harness" });
  }
}

function unlessExplained(error: unknown): void {
  if (!(error instanceof UserFacingError)) throw error;
}
