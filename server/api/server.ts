import type { AppParts, Services } from "../compose/app";
import { openServices } from "../compose/solo";
import type { Environment } from "../config/environment";
import type { Ownership } from "../config/ownership";
import { ensureToken } from "../config/token";
import { SIGN_IN_PATH } from "./access";
import { handleRequest } from "./http";
import { listen } from "./listen";
import { Replies } from "./once";
import { Origins } from "./origins";
import type { PageHandler } from "./pages";
import { PreviewDoor } from "./preview/door";
import { PreviewSite } from "./preview/site";
import { TokenAccess } from "./token-access";

export interface ServerOptions {
  home: string;
  env: Environment;
  ownership: Ownership;
  host: string;
  port: number;
  /** Null for a command-line process, which serves the API alone so that other commands can reach the database. */
  pages: PageHandler | null;
  parts?: AppParts;
}

export interface RunningServer {
  url: string;
  signInLink: string;
  services: Services;
  close(): Promise<void>;
}

/** One person's server, which owns the data folder's database. */
export async function startServer({
  home,
  env,
  ownership,
  host,
  port,
  pages,
  parts,
}: ServerOptions): Promise<RunningServer> {
  const token = ensureToken(home);
  const site = new PreviewSite(env);
  const services = await openServices(home, env, parts).catch((error: unknown) => {
    ownership.release();
    throw error;
  });
  const release = async (): Promise<void> => {
    await services.close();
    ownership.release();
  };
  const listener = await listen(host, port).catch(async (error: unknown) => {
    await release();
    throw error;
  });

  const { url } = listener;
  const access = new TokenAccess(token);
  const door = new PreviewDoor(site, services.previews, access);
  const routes = { services, pages, access, door, origins: new Origins(host), replies: new Replies() };
  listener.takeUpgrades();
  listener.serve(async (request, response) => {
    if (!(await door.answer(request, response))) await handleRequest(routes, request, response);
  });
  services.webhook.start(pages ? url : null);
  ownership.announce({ url, dashboard: pages !== null });
  return {
    url,
    signInLink: `${url}${SIGN_IN_PATH}?token=${token}`,
    services,
    close() {
      listener.close();
      return release();
    },
  };
}
