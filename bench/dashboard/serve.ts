import { createTRPCClient, httpLink, type TRPCClient } from "@trpc/client";
import type { AppRouter } from "../../server/api/router";
import { startServer, type RunningServer } from "../../server/api/server";
import { tryToOwn } from "../../server/config/ownership";
import { ensureToken } from "../../server/config/token";

export interface Served {
  server: RunningServer;
  api: TRPCClient<AppRouter>;
  token: string;
}

/** A server in this process, with no pages. It works on no run until its queue is told to. */
export async function serve(home: string, variables: Record<string, string> = {}): Promise<Served> {
  const ownership = await tryToOwn(home);
  if (!ownership) throw new Error(`${home} is in use.`);
  const env = { PATH: process.env.PATH, ...variables };
  const server = await startServer({ home, env, ownership, host: "127.0.0.1", port: 0, pages: null });
  const token = ensureToken(home);
  const link = httpLink({ url: `${server.url}/api/trpc`, headers: { authorization: `Bearer ${token}` } });
  return { server, token, api: createTRPCClient<AppRouter>({ links: [link] }) };
}
