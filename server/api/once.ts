import { hash } from "node:crypto";
import QuickLRU from "quick-lru";

const MOST_REPLIES = 100;
const KEPT_MS = 10 * 60_000;

/** Names a command by all that it is, so that a client's key never stands for another command, or another person's. */
export function keyOfCommand(parts: { sent: string; email?: string; path: string; input: unknown }): string {
  return hash("sha256", JSON.stringify(parts), "base64url");
}

/** The replies to recent commands, and to those under way. They stay in memory, since one may hold a new API key. */
export class Replies {
  private readonly known = new QuickLRU<string, Promise<{ ok: boolean }>>({ maxSize: MOST_REPLIES, maxAge: KEPT_MS });

  /** A command that failed has not happened, so it may be tried again. */
  async once<Reply extends { ok: boolean }>(key: string, perform: () => Promise<Reply>): Promise<Reply> {
    const earlier = this.known.get(key);
    if (earlier) return earlier as Promise<Reply>;
    const reply = perform();
    this.known.set(key, reply);
    let isDone = false;
    try {
      isDone = (await reply).ok;
    } finally {
      if (!isDone) this.known.delete(key);
    }
    return reply;
  }
}
