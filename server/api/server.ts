import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, UserFacingError } from "../run/errors";
import { openServices, type Services } from "../services";
import type { Environment } from "../settings/environment";
import type { Ownership } from "../settings/ownership";
import { ensureToken } from "../settings/token";
import { Access } from "./access";
import { handleRequest, SIGN_IN_PATH } from "./http";
import type { PageHandler } from "./pages";

export interface ServerOptions {
  home: string;
  env: Environment;
  ownership: Ownership;
  host: string;
  port: number;
  /** Null for a command-line process, which serves the API alone so that other commands can reach the database. */
  pages: PageHandler | null;
}

export interface RunningServer {
  url: string;
  signInLink: string;
  services: Services;
  close(): Promise<void>;
}

export async function startServer({ home, env, ownership, host, port, pages }: ServerOptions): Promise<RunningServer> {
  const token = ensureToken(home);
  const services = await openServices(home, env);
  const door = { services, pages, access: new Access(token, host) };
  const server = createServer((request, response) => {
    handleRequest(door, request, response).catch((error: unknown) => {
      console.error(error);
      response.destroy();
    });
  });
  // With Node's five seconds, a busy server closes a connection just as a client sends on it.
  server.keepAliveTimeout = 5 * 60_000;
  const close = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
    await services.close();
    ownership.release();
  };

  const url = await listen(server, host, port).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  services.webhook.start(pages ? url : null);
  ownership.announce({ url, dashboard: pages !== null });
  return { url, signInLink: `${url}${SIGN_IN_PATH}?token=${token}`, services, close };
}

async function listen(server: Server, host: string, port: number): Promise<string> {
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
  return `http://${reachable}:${(server.address() as AddressInfo).port}`;
}
