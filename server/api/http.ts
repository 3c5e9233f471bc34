import type { IncomingMessage, ServerResponse } from "node:http";
import { nodeHTTPRequestHandler } from "@trpc/server/adapters/node-http";
import type { Registry } from "prom-client";
import type { Services } from "../compose/app";
import { COMMAND_HEADER } from "../core/base/command-header";
import { lastLineOf } from "../core/base/errors";
import { MOST } from "../core/base/size-limits";
import { OPEN_PREVIEW_PATH } from "../core/model/preview";
import { API_PATH, type Access, type Exchange, type Refusal } from "./access";
import { CSV_PATH, exportedRun, sendHistoryCsv, sendRunExport } from "./downloads";
import { imageAt, sendImage } from "./images";
import type { Replies } from "./once";
import type { Origins } from "./origins";
import { noticePage, type PageHandler } from "./pages";
import type { PreviewDoor } from "./preview/door";
import { appRouter } from "./router";
import { DATABASE_AWAY, type Context } from "./trpc";

const METRICS_PATH = "/api/metrics";
const CODES = { 401: "UNAUTHORIZED", 403: "FORBIDDEN", 503: "SERVICE_UNAVAILABLE" };

/** All that a server needs to answer requests. */
export interface Routes {
  services: Services;
  origins: Origins;
  access: Access;
  door: PreviewDoor;
  replies: Replies;
  pages: PageHandler | null;
  metrics?: Registry;
}

/** Every request that is not for a preview comes through here, so no route is reached without these checks. */
export async function handleRequest(routes: Routes, request: IncomingMessage, response: ServerResponse): Promise<void> {
  response.setHeader("x-content-type-options", "nosniff").setHeader("referrer-policy", "same-origin");
  // A previewed page may open the dashboard in a window. It gets no hold of that window, and can embed nothing of ours.
  response.setHeader("cross-origin-opener-policy", "same-origin");
  response.setHeader("cross-origin-resource-policy", "same-origin");
  const url = URL.parse(request.url ?? "/", "http://holdpoint") ?? new URL("http://holdpoint/unreadable");
  const exchange = { url, request, response };

  // Prometheus may know a process by any name, and no other site can make a browser send it a key.
  const isScrape =
    routes.metrics && url.pathname === METRICS_PATH && request.headers.authorization?.startsWith("Bearer ");
  const foreign = !isScrape && routes.origins.whyForeign(request);
  if (foreign) return refuse(exchange, { status: 403, message: foreign });
  const caller = await routes.access.admit(exchange).catch((error: unknown): Refusal | "public" => {
    console.warn(`A request could not be checked: ${lastLineOf(error)}`);
    // A page holds no data. Once it is there, it says what is wrong and keeps retrying.
    return request.method === "GET" && !url.pathname.startsWith("/api/")
      ? "public"
      : { status: 503, message: DATABASE_AWAY };
  });
  if (caller === "answered") return;
  if (caller === "public") return sendPage(routes, exchange);
  if ("status" in caller) return refuse(exchange, caller);
  const { services, access, replies } = routes;
  const sentKey = request.headers[COMMAND_HEADER]?.toString();
  const whyNoPreview = (): string | null => routes.door.site.whyNotFrom(request.headers.host);
  const asking = { caller, person: caller.person, sentKey, whyNoPreview };
  const context = { ...services, ...asking, accounts: access.accounts, replies };
  return dispatch(routes, context, exchange);
}

/** Each procedure checks its own role. The other routes serve only what a viewer may read. */
async function dispatch(routes: Routes, context: Context, exchange: Exchange): Promise<void> {
  const { url, request, response } = exchange;
  if (url.pathname.startsWith(`${API_PATH}/`)) {
    response.setHeader("cache-control", "no-store");
    return nodeHTTPRequestHandler({
      req: request,
      res: response,
      path: url.pathname.slice(API_PATH.length + 1),
      router: appRouter,
      createContext: () => context,
      maxBodySize: MOST.requestBytes,
      onError({ error }) {
        if (error.code === "INTERNAL_SERVER_ERROR" && !request.socket.destroyed) console.error(error.cause ?? error);
      },
    });
  }
  if (url.pathname === CSV_PATH) return sendHistoryCsv(context, url.searchParams, response);
  if (url.pathname === METRICS_PATH && routes.metrics) {
    const text = await routes.metrics.metrics();
    response.writeHead(200, { "content-type": routes.metrics.contentType }).end(text);
    return;
  }
  if (url.pathname.startsWith(OPEN_PREVIEW_PATH))
    return routes.door.send(exchange, context.caller, url.pathname.slice(OPEN_PREVIEW_PATH.length));
  const image = imageAt(url.pathname);
  if (image) return sendImage(context, image, response);
  const exported = exportedRun(url.pathname);
  return exported ? sendRunExport(context, exported, response) : sendPage(routes, exchange);
}

async function sendPage({ pages }: Routes, { request, response }: Exchange): Promise<void> {
  if (pages) await pages(request, response);
  else response.writeHead(404).end();
}

function refuse({ url, response }: Exchange, { status, message }: Refusal): void {
  if (response.headersSent) {
    response.end();
    return;
  }
  const isApi = url.pathname.startsWith(`${API_PATH}/`);
  response.writeHead(status, { "content-type": isApi ? "application/json" : "text/html; charset=utf-8" });
  // In tRPC's shape, so that its clients show the sentence.
  const error = { message, code: -32001, data: { code: CODES[status], httpStatus: status } };
  response.end(isApi ? JSON.stringify({ error }) : noticePage(message));
}
