import { readSettings } from "../config/stored-settings";
import { isRunnable } from "../core/run/state";
import type { Advance } from "../store/log";
import { runnableIds } from "../store/run-queries";
import { asKnownFault } from "../system/disk";
import type { App } from "./app";
import { PlaceInLine, type LandingLines } from "./landing-line";

const RETRY_AFTER_FAULT_MS = 5000;

/** Gives workers to runs, by priority and then age. The runs' own statuses are the queue, so a restart loses nothing. */
export class Queue {
  private readonly workers = new Map<string, { stop: AbortController; finished: Promise<void> }>();
  /** A command-line process works only on the runs that it is asked about. Null means every run. */
  private adopted: Set<string> | null = new Set();
  /** Runs whose worker has just failed. They must not keep the others from a turn. */
  private readonly resting = new Set<string>();
  /** Those whose worker only waits for its turn to land. */
  private readonly inLine = new Set<string>();
  private readonly lines: LandingLines = new Map();
  private filling: Promise<void> = Promise.resolve();
  private closed = false;

  constructor(private readonly app: App) {
    app.store.log.signals.on("appended", (advance) => this.notice(advance));
  }

  adoptAll(): void {
    this.adopted = null;
    this.fill();
  }

  adopt(runId: string): void {
    if (!this.adopted || this.adopted.has(runId)) return;
    this.adopted.add(runId);
    this.fill();
  }

  /** Starts as many waiting runs as the limit allows. */
  fill(): void {
    this.filling = this.filling.then(() => this.startWorkers()).catch((error: unknown) => this.retryLater(error));
  }

  /** Interrupts every worker. Their runs go on at the next start. */
  async close(): Promise<void> {
    this.closed = true;
    await this.filling;
    for (const { stop } of this.workers.values()) stop.abort();
    await Promise.all([...this.workers.values()].map(({ finished }) => finished));
  }

  private notice({ runId, status }: Advance): void {
    if (status === "working") return;
    this.workers.get(runId)?.stop.abort();
    if (isRunnable(status)) this.fill();
  }

  private async startWorkers(): Promise<void> {
    if (this.closed) return;
    const { parallelRuns } = readSettings(this.app.config.home);
    for (const runId of await runnableIds(this.app.store.database)) {
      if (this.workers.size - this.inLine.size >= parallelRuns) return;
      if (this.workers.has(runId) || this.resting.has(runId) || this.adopted?.has(runId) === false) continue;
      const stop = new AbortController();
      const onWait = (isWaiting: boolean): void => {
        this.inLine[isWaiting ? "add" : "delete"](runId);
        if (isWaiting) this.fill();
      };
      // The loop is loaded late because it imports the compiler, which commands such as "list" shouldn't wait for.
      const finished = import("./loop")
        .then(({ driveRun }) => driveRun(this.app, runId, stop.signal, new PlaceInLine(this.lines, onWait)))
        .finally(() => this.workers.delete(runId))
        .then(
          () => this.fill(),
          (error: unknown) => {
            this.resting.add(runId);
            this.retryLater(error, () => this.resting.delete(runId));
            this.fill();
          },
        );
      this.workers.set(runId, { stop, finished });
    }
  }

  /** For a fault that could not even be recorded, such as a full disk. */
  private retryLater(error: unknown, first?: () => void): void {
    const known = asKnownFault(error, this.app.config.home);
    console.error(known?.message ?? error);
    setTimeout(() => {
      first?.();
      this.fill();
    }, RETRY_AFTER_FAULT_MS).unref();
  }
}
