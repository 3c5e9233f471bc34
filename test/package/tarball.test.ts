import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { extract } from "tar";
import { expect, onTestFinished, test } from "vitest";
import { isRunnable } from "../../server/core/run/state";
import { visitor } from "../support/accounts";
import { served } from "../support/cli";
import { apiClient } from "../support/holdpoint";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { startModelServer } from "../support/model-server";
import { createDatabase, POSTGRES_PROGRAMS } from "../support/postgres";
import { WHOLE } from "../support/sample";

/** Loaded into the server. It notes each address that the process would connect to or look up. */
const WATCH_NETWORK = `const { Socket } = require("node:net");
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const { host = second, path } = first;
  if (!path) console.error("connects to " + host);
  return connect.apply(this, args);
};`;

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** As npm would, but with links to this checkout's copies of the packages that the tarball declares, and no others. */
function installByLinks(tarball, prefix) {
  extract({ file: tarball, cwd: prefix, sync: true });
  const root = join(prefix, "package");
  const { bin, dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  for (const name of Object.keys(dependencies))
    link(join(process.cwd(), "node_modules", name), join(root, "node_modules", name));
  link(join(root, bin.holdpoint), join(prefix, "bin", "holdpoint"));
}

test("the packed tarball, installed elsewhere, serves the dashboard and completes a run without calling out", async () => {
  // The example must leave even a configured model alone.
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const [folder, env] = [temporaryFolder("installed"), testEnvironment(model.env)];
  const npm = (args, cwd) => execa("npm", [...args, "--no-audit", "--no-fund"], { env, extendEnv: false, cwd });
  const [{ filename }] = JSON.parse(
    (await npm(["pack", "--json", "--pack-destination", folder], process.cwd())).stdout,
  );
  const tarball = join(folder, filename);
  if (WHOLE) await npm(["install", "--global", "--ignore-scripts", "--prefix", folder, tarball], folder);
  else installByLinks(tarball, folder);
  writeFileSync(join(folder, "watch.cjs"), WATCH_NETWORK);
  // PACKAGE_NODE names another Node to run it with.
  const PATH = `${dirname(process.env.PACKAGE_NODE ?? process.execPath)}:${env.PATH}`;
  const options = {
    env: { ...env, PATH, NODE_OPTIONS: "--require ./watch.cjs" },
    extendEnv: false,
    cwd: folder,
    reject: false,
  };
  const server = await served(execa(join(folder, "bin", "holdpoint"), ["--port", "0"], options));
  onTestFinished(() => server.close());
  const api = apiClient(server.url, env.HOLDPOINT_HOME);

  let run = await api.runs.tryExample.mutate();
  const asked = [];
  while (isRunnable(run.status) || run.checkpoint) {
    if (run.checkpoint && run.checkpoint.kind !== "sandbox") asked.push(run.checkpoint);
    run = run.checkpoint
      ? await api.runs.answer.mutate({ checkpointId: run.checkpoint.id, decision: "approve" })
      : (await api.runs.follow.mutate({ runId: run.id, after: run.seq })).view;
  }

  expect(run).toMatchObject({ status: "done", scripted: true, stop: null, verdict: { passed: true } });
  expect(asked).toMatchObject([{ kind: "dependency", packages: [{ name: "pretty-ms" }] }, { kind: "merge" }]);
  const log = await api.runs.events.query({ runId: run.id, limit: 1000 });
  const verdicts = log.flatMap(({ event }) => (event.type === "gate.finished" ? [event.verdict] : []));
  expect(verdicts.map(({ typeErrors }) => typeErrors.introduced.length)).toEqual([1, 0]);
  expect(run.verdict.tests.proven).toEqual([expect.stringContaining("minutes and seconds")]);
  expect(model.requests).toEqual([]);
  const cookie = (await fetch(server.signInLink, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
  const get = (path) => fetch(`${server.url}${path}`, { headers: { cookie } });
  for (const path of ["/", `/runs/${run.id}`, "/settings"]) {
    const page = await get(path);
    const assets = [...new Set((await page.text()).match(/\/_next\/static\/[^"\\]+/g))];
    expect([page.status, assets.length > 0]).toEqual([200, true]);
    for (const asset of assets) expect([asset, (await get(asset)).status]).toEqual([asset, 200]);
  }
  const { stderr } = await server.close();
  expect(stderr.replace(/^There is no sandbox.*/, "")).toBe("");

  // A team's migrations and packages are loaded only now.
  if (!POSTGRES_PROGRAMS) return;
  const inTeam = { ...options, env: { ...options.env, HOLDPOINT_DATABASE_URL: await createDatabase() } };
  const web = await served(execa(join(folder, "bin", "holdpoint"), ["--port", "0"], inTeam));
  onTestFinished(() => web.close());
  const admin = await visitor(() => web.url).join(web.signInLink);
  expect((await admin.api.account.me.query()).role).toBe("admin");
  expect(new Set((await web.close()).stderr.match(/connects to [^"]+/g))).toEqual(new Set(["connects to 127.0.0.1"]));
});
