import type { IncomingMessage, ServerResponse } from "node:http";
import { nodeHTTPRequestHandler } from "@trpc/server/adapters/node-http";
import { MOST } from "../run/size-limits";
import type { Services } from "../services";
import type { Access, Refusal } from "./access";
import { CSV_PATH, sendHistoryCsv } from "./history-csv";
import { serveLiveStream, WATCH_PROCEDURE } from "./live-stream";
import { noticePage, type PageHandler } from "./pages";
import { appRouter } from "./router";
import { exportedRun, sendRunExport } from "./run-export";

export const API_PATH = "/api/trpc";
export const SIGN_IN_PATH = "/sign-in";

/** The one door for every request: no route is reached except through its checks. */
export async function handleRequest(
  { services, access, pages }: { services: Services; access: Access; pages: PageHandler | null },
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  response.setHeader("x-content-type-options", "nosniff").setHeader("referrer-policy", "same-origin");
  const url = URL.parse(request.url ?? "/", "http://holdpoint");
  const isApi = url?.pathname.startsWith(`${API_PATH}/`) === true;
  const refuse = ({ status, message }: Refusal): void => {
    response.writeHead(status, { "content-type": isApi ? "application/json" : "text/html; charset=utf-8" });
    // In tRPC's shape, so that its clients show the sentence.
    const error = {
      message,
      code: -32001,
      data: { code: status === 401 ? "UNAUTHORIZED" : "FORBIDDEN", httpStatus: status },
    };
    response.end(isApi ? JSON.stringify({ error }) : noticePage(message));
  };

  const foreign = access.refuseForeign(request);
  if (foreign) return refuse(foreign);
  if (url?.pathname === SIGN_IN_PATH && access.isToken(url.searchParams.get("token"))) {
    response.writeHead(303, { location: "/", "set-cookie": access.cookie, "cache-control": "no-store" }).end();
    return;
  }
  const stranger = access.refuseStranger(request);
  if (stranger) return refuse(stranger);

  if (url?.pathname === `${API_PATH}/${WATCH_PROCEDURE}`)
    return serveLiveStream(services, url.searchParams.get("input"), request, response);
  if (url && isApi) {
    response.setHeader("cache-control", "no-store");
    return nodeHTTPRequestHandler({
      req: request,
      res: response,
      path: url.pathname.slice(API_PATH.length + 1),
      router: appRouter,
      createContext: () => services,
      maxBodySize: MOST.requestBytes,
      onError({ error }) {
        if (error.code === "INTERNAL_SERVER_ERROR" && !request.socket.destroyed) console.error(error.cause ?? error);
      },
    });
  }
  if (url?.pathname === CSV_PATH) return sendHistoryCsv(services, url.searchParams, response);
  const exported = exportedRun(url?.pathname ?? "");
  if (exported) return sendRunExport(services, exported, response);
  if (pages) return pages(request, response);
  response.writeHead(404).end();
}
