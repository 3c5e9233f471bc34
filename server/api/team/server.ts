import type { IncomingMessage, ServerResponse } from "node:http";
import { openWebServices, type TeamProcess } from "../../compose/team";
import { serverUrl } from "../../config/environment";
import type { Logger } from "../../config/logger";
import { Accounts } from "../../team/accounts/accounts";
import { inviteFirstAdmin } from "../../team/accounts/invitations";
import { signOnSettings } from "../../team/accounts/sign-on";
import { everyBeat } from "../../team/sweep";
import { API_PATH, SIGN_IN_PATH } from "../access";
import { handleRequest } from "../http";
import { listen } from "../listen";
import { Replies } from "../once";
import { Origins } from "../origins";
import { PreviewDoor } from "../preview/door";
import { PreviewSite } from "../preview/site";
import type { RunningServer, ServerOptions } from "../server";
import { TeamAccess } from "./access";
import { answerProbe } from "./probes";
import { openPrometheus, type Prometheus } from "./prometheus";

/** One of a team's web processes. It keeps nothing of its own, so any number can stand behind one address. */
export async function startTeamServer(
  options: TeamProcess & Pick<ServerOptions, "host" | "port" | "pages">,
): Promise<RunningServer> {
  const { env, logger, host, port, pages } = options;
  // Bad settings are reported before anything is opened.
  const publicUrl = serverUrl(env);
  signOnSettings(env);
  const site = new PreviewSite(env, publicUrl);
  const services = await openWebServices(options);
  const { team } = services;
  const listener = await listen(host, port).catch(async (error: unknown) => {
    await services.close();
    throw error;
  });

  const url = publicUrl ?? listener.url;
  const accounts = await Accounts.open(team.database, env, url);
  const prometheus = openPrometheus(team.database);
  const access = new TeamAccess(accounts, url.startsWith("https:"));
  const door = new PreviewDoor(site, services.previews, access);
  team.channel.on("message", ({ kind }) => kind === "access" && door.lookAgain());
  const routes = {
    services,
    pages,
    access,
    door,
    origins: new Origins(host, publicUrl),
    replies: new Replies(),
    metrics: prometheus.registry,
  };
  listener.takeUpgrades();
  listener.serve(async (request, response) => {
    if (await door.answer(request, response)) return;
    if (await answerProbe(team, request, response)) return;
    observe(request, response, prometheus, logger);
    await handleRequest(routes, request, response);
  });
  services.webhook.start(url);
  services.pulls.start();
  const { signOn } = accounts;
  const stopAsking = signOn && everyBeat(() => signOn.askAboutIdle(), logger);

  const token = await inviteFirstAdmin(team.database);
  return {
    url: listener.url,
    signInLink: token ? accounts.joinLink(token) : url + SIGN_IN_PATH,
    services,
    async close() {
      listener.close();
      await stopAsking?.();
      await services.close();
    },
  };
}

/** Times every request, and logs those that change something or fail. The query is left out: it may hold a token. */
function observe(request: IncomingMessage, response: ServerResponse, { requests }: Prometheus, logger: Logger): void {
  const [path = ""] = (request.url ?? "").split("?");
  const isStream = [`${API_PATH}/runs.watch`, `${API_PATH}/runs.follow`].includes(path);
  const stop = requests.startTimer({ kind: isStream ? "stream" : path.startsWith("/api/") ? "api" : "page" });
  response.once("close", () => {
    const { statusCode: status } = response;
    const ms = Math.round(stop({ status }) * 1000);
    if (status >= 400 || (request.method !== "GET" && !isStream))
      logger[status >= 500 ? "error" : "info"](
        { method: request.method, path: path.slice(0, 200), status, ms },
        "Answered a request",
      );
  });
}
