import type { Clock } from "../../system/clock";
import type { Answer } from "./exchange";
import { ForgeError } from "./forge";

const MINUTE = 60_000;
/** No forge's window is longer, so a wild header can't silence Holdpoint for good. */
const LONGEST_PAUSE = 60 * MINUTE;
const MOST_TRIES = 3;

/** The pause that a forge has asked for, which all requests to it keep. */
export class RateLimit {
  private until = 0;

  constructor(
    private readonly host: string,
    private readonly clock: Clock,
  ) {}

  /** It throws if the pause has more than a minute to go. */
  async waitOut(signal: AbortSignal): Promise<void> {
    while (this.until > this.clock.now()) {
      const { until } = this;
      const left = until - this.clock.now();
      if (left > MINUTE) throw this.fault();
      await this.clock.sleep(left, signal).finally(() => signal.throwIfAborted());
      if (this.until === until) this.until = 0;
    }
  }

  /** Starts a pause if the answer asks for one. It throws if this request has met the limit too often. */
  isMetBy(answer: Answer, tries: number): boolean {
    const now = this.clock.now();
    const pause = pauseIn(answer, now);
    if (pause === null) return false;
    this.until = Math.max(this.until, now + Math.min(Math.max(pause, 1000), LONGEST_PAUSE));
    if (tries >= MOST_TRIES) throw this.fault();
    return true;
  }

  private fault(): ForgeError {
    const time = new Date(Math.ceil(this.until / MINUTE) * MINUTE).toISOString().slice(11, 16);
    return new ForgeError("rate_limit", `The rate limit of ${this.host} is used up until ${time} UTC. Try again then.`);
  }
}

function pauseIn({ status, headers, bytes }: Answer, now: number): number | null {
  if (status !== 403 && status !== 429) return null;
  const retryAfter = headers.get("retry-after");
  const isUsedUp = headers.get("x-ratelimit-remaining") === "0";
  if (status === 403 && !retryAfter && !isUsedUp && !bytes.includes("secondary rate limit")) return null;

  // Times are on the forge's clock, which may differ from ours.
  const theirNow = Date.parse(headers.get("date") ?? "") || now;
  const reset = Number(headers.get(isUsedUp ? "x-ratelimit-reset" : "ratelimit-reset"));
  const pauses = [
    /^\d+$/.test(retryAfter ?? "") ? Number(retryAfter) * 1000 : Date.parse(retryAfter ?? "") - theirNow,
    // GitHub and GitLab give a time in seconds since 1970, and some proxies the seconds that are left.
    reset > 1e9 ? reset * 1000 - theirNow : reset * 1000 || NaN,
  ];
  return pauses.find(Number.isFinite) ?? MINUTE;
}
