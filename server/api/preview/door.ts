import type { IncomingMessage, ServerResponse } from "node:http";
import { parse, serialize } from "cookie";
import { UserFacingError } from "../../core/base/errors";
import type { Caller } from "../../core/model/roles";
import type { PreviewService } from "../../runner/previews";
import { redirect, type Access, type Exchange } from "../access";
import { noticePage } from "../pages";
import { forward } from "./forward";
import { readPass, writePass, type Pass } from "./passes";
import type { PreviewSite } from "./site";

/** The one path of a preview's host that is not the application's. */
const ENTER_PATH = "/.holdpoint/enter";
const LINK_LIFETIME_MS = 60_000;
/** A browser takes a cookie with this prefix only from the host itself, so that no other preview can plant one. */
const COOKIES = { secure: "__Host-holdpoint-preview", plain: "holdpoint-preview" };

const NOT_ADMITTED = "To see this preview, open it from its run’s page in Holdpoint.";
const NOT_RUNNING = "The preview has stopped, or didn’t answer. Its run’s page has its log, and can start it again.";

/** Lets the people who may see a run into its preview, and nobody and nothing else. */
export class PreviewDoor {
  /** Requests that are still being answered, such as WebSockets, with the sessions that they were admitted for. */
  private readonly inside = new Map<ServerResponse, string>();

  constructor(
    readonly site: PreviewSite,
    private readonly previews: PreviewService,
    private readonly access: Access,
  ) {}

  /** On the dashboard's host, where the caller is known. It sends their browser to the preview's, with a pass. */
  async send(exchange: Exchange, caller: Caller, runId: string): Promise<void> {
    const { host } = exchange.request.headers;
    const session = this.access.sessionOf(caller);
    if (session === null) return notice(exchange.response, 403, "An API key can’t open a preview: sign in.");
    const status = await this.previews.status(runId).catch((error: unknown) => {
      if (!(error instanceof UserFacingError)) throw error;
    });
    if (status?.state !== "running" || this.site.whyNotFrom(host)) return notice(exchange.response, 404, NOT_RUNNING);
    const { label, port } = status;
    const origin = this.site.originOf(label, host);
    const pass = { runId, label, port, origin, session, issuedAt: Date.now() };
    redirect(exchange, `${origin}${ENTER_PATH}?pass=${writePass(this.access.secret, "link", pass)}`);
  }

  /** Answers every request for a preview's host, so that none reaches a route of the dashboard. False for any other. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const label = this.site.labelIn(request.headers.host);
    if (!label) return false;
    const url = URL.parse(request.url ?? "/", "http://preview");
    if (url?.pathname === ENTER_PATH) this.enter({ url, request, response }, label);
    else await this.admit(request, response, label);
    return true;
  }

  /** Hangs up on those whose session has ended since they were let in. */
  lookAgain(): void {
    for (const [response, session] of this.inside)
      void this.holds(session).then((holds) => holds || response.destroy());
  }

  private enter(exchange: Exchange, label: string): void {
    const { secret } = this.access;
    const pass = readPass(secret, "link", exchange.url.searchParams.get("pass"));
    if (pass?.label !== label || Date.now() - pass.issuedAt > LINK_LIFETIME_MS)
      return notice(exchange.response, 401, NOT_ADMITTED);
    const secure = pass.origin.startsWith("https:");
    const options = { httpOnly: true, sameSite: "lax", path: "/", secure } as const;
    const name = secure ? COOKIES.secure : COOKIES.plain;
    redirect(exchange, "/", serialize(name, writePass(secret, "cookie", pass), options));
  }

  private async admit(request: IncomingMessage, response: ServerResponse, label: string): Promise<void> {
    const cookies = parse(request.headers.cookie ?? "");
    const pass = readPass(this.access.secret, "cookie", cookies[COOKIES.secure] ?? cookies[COOKIES.plain]);
    if (pass?.label !== label) return notice(response, 401, NOT_ADMITTED);
    if (isForeign(request, pass)) return notice(response, 403, "A preview takes no requests from other web sites.");
    // One would see later passes, and go on serving pages after the preview has been closed to its browser.
    if (request.headers["service-worker"]) return notice(response, 403, "A preview can’t have a service worker.");

    // It is noted first, so that a session which ends during the check is not missed.
    this.inside.set(response, pass.session);
    response.once("close", () => this.inside.delete(response));
    if (!(await this.holds(pass.session))) return notice(response, 401, NOT_ADMITTED);
    try {
      const connection = await this.previews.connect(pass.runId, label);
      connection.on("error", () => undefined);
      if (request.socket.destroyed) connection.destroy();
      else await forward(request, response, connection, pass);
    } catch {
      if (response.headersSent || !request.socket.writable) response.destroy();
      else notice(response, 502, NOT_RUNNING);
    }
  }

  private holds(session: string): Promise<boolean> {
    return this.access.isSignedIn(session).catch(() => false);
  }
}

/** A team's previews are all one site, so a browser sends the cookies of one with the requests of another's page. */
function isForeign({ method, headers }: IncomingMessage, { origin }: Pass): boolean {
  const from = headers["sec-fetch-site"];
  if (from === undefined) return headers.origin !== undefined && headers.origin !== origin;
  const isVisit = method === "GET" && headers["sec-fetch-dest"] === "document";
  return from !== "same-origin" && from !== "none" && !isVisit;
}

function notice(response: ServerResponse, status: number, message: string): void {
  const headers = { "content-type": "text/html; charset=utf-8", "cache-control": "no-store" };
  response.writeHead(status, headers).end(noticePage(message));
}
