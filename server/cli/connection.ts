import { setTimeout as sleep } from "node:timers/promises";
import { createTRPCClient, httpLink, isTRPCClientError, type TRPCClient } from "@trpc/client";
import type { AppRouter } from "../api/router";
import type { RunningServer } from "../api/server";
import { databaseUrl, serverUrl, variable, type Environment } from "../config/environment";
import { ensureDataFolder, readOwner, tryToOwn } from "../config/ownership";
import { readToken } from "../config/token";
import { messageOf, UserFacingError } from "../core/base/errors";

export type Api = TRPCClient<AppRouter>;

const PATIENCE_MS = 30_000;
const FIRST_PATIENCE_MS = 2000;

/**
 * Sends requests to the process that owns the data folder. If no process does, this one becomes the owner. With
 * HOLDPOINT_URL, requests go to that server instead. They all use the same API, so the terminal has no rules of its own.
 */
export class Connection {
  /** The server of HOLDPOINT_URL. */
  readonly remote: string | undefined;
  private readonly home: string;
  private hasAnswered = false;
  private server: RunningServer | null = null;
  private finding: Promise<string | undefined> | undefined;

  constructor(private readonly env: Environment) {
    this.home = ensureDataFolder(env);
    this.remote = serverUrl(env);
  }

  /** Whether runs stop being worked on when this process ends. */
  get isOwner(): boolean {
    return this.server !== null;
  }

  /** If the owner goes away meanwhile, the request is sent again, to its successor. So it must be safe to repeat. */
  async request<T>(send: (api: Api) => Promise<T>): Promise<T> {
    this.requireWayIn();
    for (let deadline: number | undefined; ; await sleep(this.remote ? 500 : 100)) {
      const url = await this.ownerUrl();
      let problem = "";
      try {
        if (url) {
          const answer = await send(this.client(url));
          this.hasAnswered = true;
          return answer;
        }
      } catch (error) {
        if (!isTRPCClientError<AppRouter>(error)) throw error;
        const reason = error.data?.reason;
        if (reason && reason !== "internal") throw new UserFacingError(reason, error.message);
        const status = error.data?.httpStatus;
        if (status === 401 || status === 403) throw new UserFacingError("forbidden", error.message);
        if ((status && status !== 503) || error.cause?.name === "AbortError") throw error;
        problem =
          status === 503
            ? error.message
            : `${url} doesn't answer as Holdpoint does (${messageOf(error.cause?.cause ?? error)}): check HOLDPOINT_URL.`;
        this.hasAnswered ||= status === 503;
      }
      // A server that has never answered is more likely misspelt than restarting.
      deadline ??= Date.now() + (this.remote && !this.hasAnswered ? FIRST_PATIENCE_MS : PATIENCE_MS);
      if (Date.now() > deadline) {
        throw new UserFacingError(
          "environment",
          this.remote ? problem : `Another process holds ${this.home} but doesn't answer: stop it, and try again.`,
        );
      }
    }
  }

  /** A file that the owner serves. Call it after a request, which makes sure that there is an owner. */
  async download(path: string): Promise<ReadableStream<Uint8Array>> {
    const response = await fetch(`${await this.ownerUrl()}${path}`, { headers: this.headers });
    if (!response.ok || !response.body) throw new UserFacingError("environment", await response.text());
    return response.body;
  }

  /** Gives up the data folder. A later request takes it again. */
  async close(): Promise<void> {
    const { server } = this;
    this.server = null;
    await server?.close();
  }

  private requireWayIn(): void {
    if (this.remote && !variable(this.env, "HOLDPOINT_TOKEN"))
      throw new UserFacingError(
        "environment",
        `HOLDPOINT_URL needs HOLDPOINT_TOKEN: make an API key at ${this.remote}/account.`,
      );
    // A team's commands must be signed by a person. Without this check, the local history would be used by mistake.
    if (!this.remote && databaseUrl(this.env))
      throw new UserFacingError(
        "environment",
        "A team's runs are reached through its server: set HOLDPOINT_URL and HOLDPOINT_TOKEN.",
      );
  }

  /** Requests that lose their server at the same moment must not both try to take over the data folder. */
  private ownerUrl(): Promise<string | undefined> {
    return (this.finding ??= this.findOwner().finally(() => (this.finding = undefined)));
  }

  private async findOwner(): Promise<string | undefined> {
    if (this.remote) return this.remote;
    const ownership = this.server ? null : await tryToOwn(this.home);
    if (ownership) {
      const { startServer } = await import("../api/server");
      this.server = await startServer({
        home: this.home,
        env: this.env,
        ownership,
        host: "127.0.0.1",
        port: 0,
        pages: null,
      });
    }
    return this.server?.url ?? readOwner(this.home)?.url;
  }

  private get headers(): Record<string, string> {
    return { authorization: `Bearer ${this.remote ? variable(this.env, "HOLDPOINT_TOKEN") : readToken(this.home)}` };
  }

  private client(url: string): Api {
    return createTRPCClient<AppRouter>({ links: [httpLink({ url: `${url}/api/trpc`, headers: this.headers })] });
  }
}
