import { connect, createServer } from "node:net";
import pino from "pino";
import { holdpoint, printed } from "./cli";
import { temporaryFolder } from "./machine";
import { createRepository } from "./repository";

/** A web server and a worker in this process, each with a data folder of its own. */
export async function serveTeamInProcess(env, machine, parts) {
  const [{ startTeamServer }, { startWorker }] = [
    await import("../../server/api/team/server"),
    await import("../../server/compose/team"),
  ];
  const logger = pino({ level: "error" });
  const server = await startTeamServer({
    home: temporaryFolder("web"),
    env,
    logger,
    host: "127.0.0.1",
    port: 0,
    pages: null,
  });
  const worker = await startWorker({ home: env.HOLDPOINT_HOME, env, logger, parts }, machine);
  worker.errands.start();
  return { ...server, worker, close: () => Promise.all([worker.close(), server.close()]) };
}

/** The built command. */
export async function startWorkerProcess(env, ...args) {
  const child = holdpoint(["worker", ...args], env);
  const [line] = await printed(child, "stderr", /^.*"Ready for runs".*$/m);
  const close = (signal = "SIGTERM") => (child.kill(signal), child);
  return { id: JSON.parse(line).workerId, pid: child.pid, env, close };
}

/** A bare repository, reached by its URL. */
export function createRemote(files) {
  const source = createRepository(files);
  const path = temporaryFolder("remote");
  source.git("clone", "--quiet", "--bare", ".", path);
  source.git("remote", "add", "origin", `file://${path}`);
  return { path, url: `file://${path}`, source, git: (...args) => source.git("--git-dir", path, ...args) };
}

/** Stands between a process and its database. For each piece that goes by, a filter says "pass", "swallow" or "break". */
export async function relayTo(url, { toDatabase = () => "pass", toClient = () => "pass" }) {
  const { hostname, port } = new URL(url);
  const relay = createServer((near) => {
    const far = connect(Number(port), hostname);
    for (const [from, to, filter] of [
      [near, far, toDatabase],
      [far, near, toClient],
    ]) {
      from.on("error", () => undefined).on("close", () => to.destroy());
      from.on("data", (bytes) => ({ pass: () => to.write(bytes), break: () => from.destroy() })[filter(bytes)]?.());
    }
  });
  await new Promise((resolve) => relay.listen(0, "127.0.0.1", resolve));
  return { url: url.replace(`:${port}/`, `:${relay.address().port}/`), close: () => void relay.close() };
}
