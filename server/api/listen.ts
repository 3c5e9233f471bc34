import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, UserFacingError } from "../core/base/errors";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface Listener {
  url: string;
  /** Requests that come before this wait for it. */
  serve(handler: Handler): void;
  close(): void;
}

export async function listen(host: string, port: number): Promise<Listener> {
  let serve: Listener["serve"] = () => undefined;
  const handler = new Promise<Handler>((resolve) => (serve = resolve));
  const server = createServer((request, response) => {
    handler
      .then((handle) => handle(request, response))
      .catch((error: unknown) => {
        console.error(error);
        response.destroy();
      });
  });
  // With Node's five seconds, a busy server closes a connection just as a client sends on it.
  server.keepAliveTimeout = 5 * 60_000;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const message =
      code === "EADDRINUSE"
        ? `Port ${port} is in use: stop what holds it, or choose another with --port.`
        : `Holdpoint can't listen on ${host}, port ${port} (${messageOf(error)}): choose another --host or --port.`;
    throw new UserFacingError("environment", message);
  }
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${reachable}:${(server.address() as AddressInfo).port}`,
    serve,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
