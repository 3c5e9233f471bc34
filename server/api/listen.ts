import { once } from "node:events";
import { createServer, ServerResponse, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, UserFacingError } from "../core/base/errors";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface Listener {
  url: string;
  /** Requests that come before this wait for it. */
  serve(handler: Handler): void;
  /** Gives the handler requests for WebSockets too. It can answer them as any other, or take their socket over. */
  takeUpgrades(): void;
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
    takeUpgrades() {
      server.on("upgrade", (request, _socket, head) => {
        const { socket } = request;
        socket.on("error", () => socket.destroy()).unshift(head);
        const response = new ServerResponse(request).once("finish", () => socket.destroySoon());
        response.shouldKeepAlive = false;
        // A client that didn't wait for the answer to its last request has left that one on the socket.
        try {
          response.assignSocket(socket);
          server.emit("request", request, response);
        } catch {
          socket.destroy();
        }
      });
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
