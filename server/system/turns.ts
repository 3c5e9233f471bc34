import { EventEmitter, once } from "node:events";
import type { Holder, Wait } from "../core/model/wait";

/** Whoever work is done for: how others are told of them, and how they are told of a wait and of its end. */
export interface Waiter {
  holder?: Holder;
  onWait?: (wait: Wait | null) => Promise<void> | void;
}

/** Runs work that needs no turn, such as an install. If it lasts, the turn goes to the next in line meanwhile. */
export type StepAside = (work: () => Promise<void>) => Promise<void>;

/** An install that finds everything in place is over before this, and keeps its turn. */
const STEP_ASIDE_AFTER_MS = 1000;
/** The limit is a setting, which another process may raise. */
const READ_LIMIT_EVERY_MS = 200;

type Place = Pick<Waiter, "holder">;

/** Lets only so many have something at a time, in the order in which they came. */
export class Turns {
  private readonly holding = new Set<Place>();
  private readonly line: Place[] = [];
  /** What stops each piece of work that only uses a turn that nobody wants. */
  private readonly borrowers = new Set<AbortController>();
  private readonly news = new EventEmitter<{ moved: [] }>().setMaxListeners(0);

  constructor(
    private readonly what: Wait["for"],
    private readonly limit: () => number,
  ) {}

  /** `work` must not ask for a second turn. */
  async take<T>(
    waiter: Waiter,
    signal: AbortSignal | undefined,
    work: (stepAside: StepAside) => Promise<T>,
  ): Promise<T> {
    const place = { holder: waiter.holder };
    const stepAside: StepAside = async (aside) => {
      const timer = setTimeout(() => this.leave(place), STEP_ASIDE_AFTER_MS);
      await aside().finally(() => clearTimeout(timer));
      if (this.holding.has(place)) return;
      this.line.unshift(place);
      await this.reach(place, waiter, signal);
    };
    try {
      this.line.push(place);
      await this.reach(place, waiter, signal);
      return await work(stepAside);
    } finally {
      this.leave(place);
    }
  }

  /** Does `work` while a turn is free. Once someone wants that turn, `work` is aborted, and later begins again. */
  async borrow<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    for (;;) {
      while (this.holding.size + this.line.length + this.borrowers.size >= this.limit()) await this.nextMove(signal);
      const wanted = new AbortController();
      this.borrowers.add(wanted);
      try {
        return await work(AbortSignal.any([signal, wanted.signal]));
      } catch (error) {
        if (signal.aborted || !wanted.signal.aborted) throw error;
      } finally {
        this.borrowers.delete(wanted);
        this.news.emit("moved");
      }
    }
  }

  private async reach(place: Place, { onWait }: Waiter, signal: AbortSignal | undefined): Promise<void> {
    let told = "";
    while (!this.admits(place)) {
      const behind = [...this.holding].flatMap(({ holder }) => holder ?? []);
      if (told === JSON.stringify(behind)) {
        await this.nextMove(signal);
      } else {
        told = JSON.stringify(behind);
        await onWait?.({ for: this.what, behind });
      }
    }
    signal?.throwIfAborted();
    if (told) await onWait?.(null);
  }

  /** Moves the line up as far as the limit allows, and says whether this place now has its turn. */
  private admits(place: Place): boolean {
    const admitted = this.line.splice(0, Math.max(0, this.limit() - this.holding.size));
    for (const next of admitted) this.holding.add(next);
    for (const wanted of [...this.borrowers].slice(Math.max(0, this.limit() - this.holding.size))) wanted.abort();
    if (admitted.length > 0) this.news.emit("moved");
    return this.holding.has(place);
  }

  private async nextMove(signal: AbortSignal | undefined): Promise<void> {
    const timer = setTimeout(() => this.news.emit("moved"), READ_LIMIT_EVERY_MS);
    await once(this.news, "moved", { signal }).finally(() => clearTimeout(timer));
  }

  private leave(place: Place): void {
    this.holding.delete(place);
    if (this.line.includes(place)) this.line.splice(this.line.indexOf(place), 1);
    this.news.emit("moved");
  }
}
