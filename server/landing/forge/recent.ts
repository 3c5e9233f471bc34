import QuickLRU from "quick-lru";
import type { Clock } from "../../system/clock";

/** Someone who loses their access is still believed for this long. */
const KEPT_MS = 5 * 60_000;

/** Answers that seldom change, such as who may push. A fault is not kept. */
export class Recent<T> {
  private readonly answers = new QuickLRU<string, { at: number; answer: Promise<T> }>({ maxSize: 1000 });

  constructor(
    private readonly clock: Clock,
    private readonly keptMs = KEPT_MS,
  ) {}

  peek(key: string): Promise<T> | undefined {
    const known = this.answers.get(key);
    return known && this.clock.now() - known.at < this.keptMs ? known.answer : undefined;
  }

  get(key: string, ask: () => Promise<T>): Promise<T> {
    const known = this.peek(key);
    if (known) return known;
    const answer = ask();
    this.answers.set(key, { at: this.clock.now(), answer });
    answer.catch(() => this.answers.delete(key));
    return answer;
  }
}
