import { setTimeout } from "node:timers/promises";
import type { Page, Request } from "playwright-core";
import { keepEnds } from "../../../core/base/text";
import type { Problem } from "../../../core/model/pictures";
import { MOST } from "../protocol";

const QUIET_MS = 400;
/** These stay open for as long as the page does. */
const LASTING = ["eventsource", "websocket", "media"];
/** Chromium's own line for a failed request, which is listed as a request already. */
const ABOUT_A_REQUEST = /^Failed to load resource:/;

/** Follows one page's console and requests. */
export class Watch {
  readonly problems = new Map<string, Problem>();
  readonly messages = new Set<string>();
  /** Of the latest document. A script may send the browser on to another. */
  status: number | null = null;
  private readonly open = new Set<Request>();
  private lastActive = performance.now();

  constructor(
    private readonly page: Page,
    private readonly origin: string,
  ) {
    const isDocument = (request: Request): boolean =>
      request.isNavigationRequest() && !request.serviceWorker() && request.frame() === page.mainFrame();
    page.on("console", (message) => {
      if (ABOUT_A_REQUEST.test(message.text())) return;
      if (message.type() === "error") this.note("console", message.text());
      else if (this.messages.size < MOST.problems) this.messages.add(this.tidy(`${message.type()}: ${message.text()}`));
    });
    page.on("pageerror", ({ name, message }) => this.note("console", `Uncaught ${name || "error"}: ${message}`));
    page.on("request", (request) => {
      if (isDocument(request)) this.open.clear();
      if (!LASTING.includes(request.resourceType())) this.open.add(request);
    });
    page.on("response", (response) => {
      const request = response.request();
      if (isDocument(request)) this.status = response.status();
      else if (response.status() >= 400) this.noteRequest(request, `${response.status()}`);
    });
    page.on("requestfinished", (request) => this.close(request));
    page.on("requestfailed", (request) => {
      this.close(request);
      const why = request.failure()?.errorText ?? "failed";
      // A page cancels requests that it needs no more.
      if (why === "net::ERR_ABORTED" || isDocument(request)) return;
      this.noteRequest(request, request.url().startsWith(`${origin}/`) ? why : "another host, which can't be reached");
    });
  }

  /** Waits until the page has run its scripts, and asked for nothing for a moment. One that never stops is taken as it is. */
  async untilQuiet(mostMs: number): Promise<void> {
    const start = (this.lastActive = performance.now());
    const isQuiet = (): boolean => this.open.size === 0 && performance.now() - this.lastActive >= QUIET_MS;
    const hasTime = (): boolean => performance.now() - start < mostMs;
    do {
      while (!isQuiet() && hasTime()) await setTimeout(50);
      const asked = performance.now();
      await this.page.evaluate(() => new Promise((resolve) => requestIdleCallback(resolve, { timeout: 3000 })));
      // A page that was busy for that long may be about to ask for more.
      if (performance.now() - asked > QUIET_MS / 2) this.lastActive = performance.now();
    } while (!isQuiet() && hasTime());
  }

  /** The port says nothing of the app. React's errors say where they are at their end. */
  tidy(text: string): string {
    return keepEnds(text.replaceAll(this.origin, "").trim(), MOST.problemCharacters - 50);
  }

  private close(request: Request): void {
    this.open.delete(request);
    this.lastActive = performance.now();
  }

  private noteRequest(request: Request, outcome: string): void {
    this.note("request", `${request.method()} ${request.url().slice(0, 300)}: ${outcome}`);
  }

  private note(kind: Problem["kind"], said: string): void {
    const text = this.tidy(said);
    if (this.problems.size < MOST.problems) this.problems.set(text, { kind, text });
  }
}
