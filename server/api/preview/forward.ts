import { Agent, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { createProxyServer } from "httpxy";
import type { Pass } from "./passes";

/** The pass, and any cookie of the dashboard's that a proxy in front may have let through. */
const OWN_COOKIE = /^\s*(__(Host|Secure)-)?holdpoint[-.]/i;
const FROM_A_PROXY = /^(forwarded|x-forwarded-.*|x-real-ip)$/;
/** These speak to a proxy or a cache in front, or for the whole host, and not about a page. */
const NOT_THE_APPS =
  /^(connection|keep-alive|trailer|alt-svc|strict-transport-security|clear-site-data|x-accel-.*|x-sendfile|surrogate-control|(.*-)?cdn-cache-control)$/;
const ADDRESSES = ["location", "content-location", "x-action-redirect", "x-nextjs-redirect", "refresh"];

const POLICY = [
  // Fonts, pictures and scripts may come from the web, or many pages would not look as they do.
  "default-src 'self' https: data: blob: 'unsafe-inline' 'unsafe-eval'",
  // A page with an address written into it must not act on a real service, or on one of the reviewer's own machine.
  "connect-src 'self' data: blob:",
  "form-action 'self'",
  "frame-ancestors 'self'",
].join("; ");

const APART = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "origin-agent-cluster": "?1",
  // Every use of a page comes back to the door.
  "cache-control": "private, no-cache",
};

const isUpgrade = (request: IncomingMessage): boolean => "upgrade" in request && request.upgrade === true;

/** Passes a request, or a WebSocket, on over a connection to the application. It rejects if no answer comes. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  connection: Duplex,
  pass: Pass,
): Promise<void> {
  const inside = `http://localhost:${pass.port}`;
  asFromInside(request.headers, pass.origin, inside);
  // A line to a worker lacks these methods of a socket, and needs none of them.
  const skip = (): void => undefined;
  const socket = Object.assign(connection, { setTimeout: skip, setNoDelay: skip, setKeepAlive: skip });
  const agent = Object.assign(new Agent(), { createConnection: () => socket });
  const proxy = createProxyServer({ target: inside, agent, changeOrigin: true, cookieDomainRewrite: "" });
  if (isUpgrade(request)) {
    connection.once("close", () => request.socket.destroySoon());
    return proxy.ws(request, request.socket, {}).finally(() => connection.destroy());
  }
  proxy.on("proxyRes", (answer) => confine(answer, pass));
  await proxy.web(request, response, { headers: { connection: "close" } });
}

/** Development servers refuse a foreign host, and frameworks a form from one. So the application is asked as localhost. */
function asFromInside(headers: IncomingHttpHeaders, outside: string, inside: string): void {
  for (const name of Object.keys(headers)) if (FROM_A_PROXY.test(name)) delete headers[name];
  if (headers.origin) headers.origin = inside;
  if (headers.referer?.startsWith(`${outside}/`)) headers.referer = inside + headers.referer.slice(outside.length);
  else delete headers.referer;
  const cookies = (headers.cookie?.split(";") ?? []).filter((cookie) => !OWN_COOKIE.test(cookie));
  if (cookies.length > 0) headers.cookie = cookies.join(";").trim();
  else delete headers.cookie;
}

function confine(answer: IncomingMessage, { port, origin }: Pass): void {
  const { headers } = answer;
  // Node reads status lines that it throws on when it is to write them.
  if ((answer.statusCode ?? 0) < 200) answer.statusCode = 502;
  answer.statusMessage = "";
  for (const name of Object.keys(headers)) if (NOT_THE_APPS.test(name)) delete headers[name];

  const inside = new RegExp(
    `(?<=^|^\\d+; ?url=)https?://(localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1?\\]):${port}\\b`,
    "i",
  );
  for (const name of ADDRESSES) if (headers[name]) headers[name] = String(headers[name]).replace(inside, origin);
  headers["set-cookie"] = headers["set-cookie"]?.filter((cookie) => !OWN_COOKIE.test(cookie));
  // A browser holds a page to every policy that it is given.
  headers["content-security-policy"] = [POLICY, headers["content-security-policy"] ?? []].flat().join(", ");
  const isNeverKept = headers["cache-control"]?.includes("no-store");
  Object.assign(headers, APART, isNeverKept && { "cache-control": "no-store" });
}
