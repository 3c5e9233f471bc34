import { once } from "node:events";
import { rm } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import type { Environment } from "../config/environment";
import { proxyFor } from "../config/proxy";
import { makeSocketFolder } from "../system/socket-folder";

const MOST_REFUSALS = 20;

/** Where a command wants to go. */
export interface Destination {
  /** In lower case. An IPv6 address has its brackets. */
  host: string;
  port: number;
  /** Null for a tunnel, such as HTTPS uses, whose requests can't be seen. */
  path: string | null;
}

/** A command's one way out of a sandbox that has no network. */
export interface Egress {
  /** Holdpoint's proxy listens here. The folder holds nothing else. */
  socket: string;
  /** The port of the command's own loopback that leads to the socket. */
  port: number;
  /** What has been refused so far, as "host" or, for an unusual port, "host:port". */
  refused: ReadonlySet<string>;
}

const isUsual = (port: number): boolean => port === 443 || port === 80;

/** Admits "host:port", and the ports of HTTP and HTTPS on a "host". A name doesn't cover the names under it. */
export function onlyHosts(hosts: readonly string[]): (destination: Destination) => boolean {
  return ({ host, port }) => hosts.includes(`${host}:${port}`) || (isUsual(port) && hosts.includes(host));
}

/** Runs a proxy for as long as `work` takes. What it admits goes on through the user's own proxy, if they have one. */
export async function withEgress<T>(
  env: Environment,
  admits: (destination: Destination) => boolean,
  work: (egress: Egress) => Promise<T>,
): Promise<T> {
  const { Server, RequestError } = await import("proxy-chain");
  const refused = new Set<string>();
  const proxy = new Server({
    prepareRequestFunction({ hostname, port, isHttp, request }) {
      const host = hostname.toLowerCase();
      const url = isHttp ? new URL(request.url ?? "") : null;
      if (admits({ host, port, path: url?.pathname ?? null })) {
        // Some programs name the proxy in this header, and the server goes by it.
        const at = request.rawHeaders.findIndex((name, index) => index % 2 === 0 && /^host$/i.test(name));
        if (url && at !== -1) request.rawHeaders[at + 1] = url.host;
        return { upstreamProxyUrl: proxyFor(env, `${isHttp ? "http" : "https"}://${host}:${port}`) };
      }
      const name = (isUsual(port) ? host : `${host}:${port}`).slice(0, 260);
      if (refused.size < MOST_REFUSALS) refused.add(name);
      throw new RequestError(`Holdpoint's sandbox does not admit ${name}.`, 403);
    },
  });
  // proxy-chain drops a connection with no address, which is every one on a Unix socket.
  proxy.server.prependListener("connection", (socket) => {
    Object.defineProperty(socket, "remoteAddress", { value: "sandbox" });
  });
  const folder = await makeSocketFolder("egress");
  try {
    const socket = join(folder, "socket");
    await once(proxy.server.listen(socket), "listening");
    return await work({ socket, port: await freePort(), refused });
  } finally {
    if (proxy.server.listening) await proxy.close(true);
    await rm(folder, { recursive: true, force: true });
  }
}

/** Only under bubblewrap does a command have a loopback of its own, on which any port would do. */
export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
