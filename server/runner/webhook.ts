import { readKeys } from "../config/stored-settings";
import { messageOf, UserFacingError } from "../core/base/errors";
import type { RunRow } from "../core/views/row";
import { statusWord } from "../core/views/status";
import { isPostgres } from "../store/dialect";
import { claimNotice, hurryNotices, oldestNotice, postponeNotice, removeNotice } from "../store/notices";
import type { Store } from "../store/store";

const PATIENCE_MS = 10_000;
const MOST_ATTEMPTS = 12;
const LONGEST_PAUSE_MS = 10 * 60_000;

/** Slack reads these three as markup, which would let a goal ping a channel or forge a link. */
const asText = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Posts each checkpoint and ending, in order. What is still to be sent is in the database, so a restart loses nothing. */
export class Webhook {
  /** How the latest post went. */
  private latest: { url: string; problem: string | null } | undefined;
  private dashboard: string | null = null;
  private sending: Promise<void> = Promise.resolve();
  private retry: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly store: Store,
    private readonly home: string,
  ) {}

  /** `dashboard` is the address for links, if this process serves one. */
  start(dashboard: string | null): void {
    this.dashboard = dashboard;
    this.store.log.signals.on("appended", ({ news }) => news && this.wake()).on("reset", () => this.wake());
    this.wake();
  }

  /** Why the latest post to the present address failed, or null. */
  get problem(): string | null {
    return this.latest && this.latest.url === readKeys(this.home).webhook ? this.latest.problem : null;
  }

  /** Tries an address that need not be saved. Without one, it tries the saved one. */
  async test(typed?: string): Promise<void> {
    const saved = readKeys(this.home).webhook;
    const url = typed ?? saved;
    if (!url) throw new UserFacingError("environment", "There is no webhook: give its address first.");
    const problem = await this.post(url, { text: "Holdpoint will post here when a run needs a person or ends." });
    if (url === saved) this.latest = { url, problem };
    if (problem) throw new UserFacingError("environment", problem);
  }

  /** For a new address, which must not wait out the pause that the old one earned. */
  startOver(): void {
    if (!this.closed) this.sending = this.sending.then(() => hurryNotices(this.store.database)).catch(console.error);
    this.wake();
  }

  /** Waits for what is being sent, so that it isn't sent again at the next start. */
  async close(): Promise<void> {
    this.closed = true;
    await this.sending;
    clearTimeout(this.retry);
  }

  private wake(): void {
    if (!this.closed) this.sending = this.sending.then(() => this.sendDue()).catch(console.error);
  }

  private async sendDue(): Promise<void> {
    const { database } = this.store;
    clearTimeout(this.retry);
    for (let notice; (notice = await oldestNotice(database));) {
      const url = readKeys(this.home).webhook;
      if (url && notice.dueAt > Date.now()) {
        this.retry = setTimeout(() => this.wake(), notice.dueAt - Date.now()).unref();
        return;
      }
      // A team's web processes all hear the news, and one of them posts it.
      if (url && isPostgres(database) && !(await claimNotice(database, notice, Date.now() + 2 * PATIENCE_MS))) continue;
      if (url) this.latest = { url, problem: await this.post(url, this.message(notice.id, notice.row)) };
      if (url && this.latest?.problem && notice.attempts + 1 < MOST_ATTEMPTS) {
        await postponeNotice(database, notice.id, Date.now() + Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** notice.attempts));
      } else {
        await removeNotice(database, notice.id);
      }
    }
  }

  private message(id: number, row: RunRow): object {
    const { id: runId, title, status, checkpoint, reason, standing, scripted } = row;
    const url = this.dashboard && `${this.dashboard}/runs/${runId}`;
    const lines = [
      `${statusWord(row)}: ${scripted ? "[scripted] " : ""}${asText(title)}`,
      status !== "cancelled" && asText(standing),
      url ? `<${url}|Open the run>` : `holdpoint show ${runId}`,
    ];
    const stop = status === "blocked" || status === "failed" ? { reason, message: standing } : null;
    return { text: lines.filter(Boolean).join("\n"), id, run: { id: runId, status, checkpoint, stop, url } };
  }

  /** Returns what went wrong, if anything. It never names the address, which is a secret. */
  private async post(url: string, body: object): Promise<string | null> {
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      await response.body?.cancel();
      return response.ok ? null : `The webhook answered ${response.status}: check its address.`;
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error).replaceAll(url, "its address");
      return `The webhook can't be reached (${cause}): check its address.`;
    }
  }
}
