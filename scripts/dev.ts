// `npm run dev`. This process runs Next, which reloads the pages. The server is a child process that tsx restarts, so
// a change to it doesn't restart Next or reload the browser.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { request as forward, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { Command } from "@commander-js/extra-typings";
import { execa } from "execa";
import next from "next";
import { SIGN_IN_PATH } from "../server/api/access";
import { listen } from "../server/api/listen";
import { toPort } from "../server/cli/options";
import { pickVariables } from "../server/config/environment";
import { ensureDataFolder } from "../server/config/ownership";
import { ensureToken } from "../server/config/token";

const HOST = "127.0.0.1";

const { port, home: kept } = new Command("npm run dev --")
  .option("--port <n>", "the port to listen on; the server takes the one after it", toPort, 4654)
  .option("--home <folder>", "a data folder to keep, in place of a scratch one that is deleted at the end")
  .parse()
  .opts();
const serverPort = port + 1;
const listener = await listen(HOST, port);

// npm runs scripts from the package's root, and tells where it was called from.
const folder = kept ? resolve(process.env.INIT_CWD ?? ".", kept) : mkdtempSync(join(tmpdir(), "holdpoint-dev-"));
// Your own data folder, team and choice of model stay out of it.
const env = {
  ...pickVariables(process.env, (name) => !name.startsWith("HOLDPOINT_")),
  HOLDPOINT_HOME: folder,
  // Previews go straight to the server, since Next would take their files for its own.
  HOLDPOINT_PREVIEW_URL: `http://*.localhost:${serverPort}`,
};
const home = ensureDataFolder(env);
const token = ensureToken(home);

const watch = ["watch", "--clear-screen=false", "--include", "server/compiler/**"];
const server = execa("tsx", [...watch, "scripts/dev-server.ts", String(serverPort)], {
  env,
  extendEnv: false,
  reject: false,
  stdio: ["ignore", "inherit", "inherit"],
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.kill());

process.env.NEXT_TELEMETRY_DISABLED = "1";
const pages = next({ dev: true, hostname: HOST, port });
await pages.prepare();
const render = pages.getRequestHandler();

/** The server checks every request but those for Next's own files. A path that it admits and doesn't know is a page. */
async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method, url: path = "/", headers } = request;
  if (/^\/_+next/.test(path)) return render(request, response);
  const asked = request.pipe(forward({ host: HOST, port: serverPort, method, path, headers }));
  try {
    const [answer] = (await once(asked, "response")) as [IncomingMessage];
    if (answer.statusCode === 404 && !path.startsWith("/api/")) {
      answer.resume();
      await render(request, response);
    } else {
      await pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers));
    }
  } catch {
    if (!response.headersSent) response.writeHead(503, { refresh: "1" }).end("The server is starting.");
  }
}
listener.serve(handle);
console.log(`The data is in ${home}\nSign in: ${listener.url}${SIGN_IN_PATH}?token=${token}`);
console.log('"Try the example" starts a run whose model is a script, so it needs no key.');

await server;
if (!kept) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
process.exit();
