import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { withoutSecrets } from "../../server/config/secrets";
import { readToken } from "../../server/config/token";
import { firstLine, keepEnds } from "../../server/core/base/text";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { canTestContainment, temporaryFolder } from "../support/machine";
import { call, command, finish, MODEL_KEY, plan, write } from "../support/model-server";
import { eventually, noProcessIn, processesIn } from "../support/processes";
import { QUICK, STOP, writing } from "../support/scripts";

async function start(env, options) {
  const app = await startHoldpoint({ files: QUICK, env, ...options });
  onTestFinished(() => app.close());
  return app;
}

/** A PATH with all that a run needs, and no bubblewrap. */
function withoutBubblewrap() {
  const folder = temporaryFolder("bin");
  for (const name of ["git", "sh", "uname", "chmod"]) symlinkSync(which.sync(name), join(folder, name));
  return { PATH: folder };
}

test.runIf(canTestContainment())(
  "a test sees no key, data folder, repository or dashboard, unless it is lent them",
  async () => {
    const app = await start(() => ({ SERVICE_TOKEN: "token-for-the-tests", UNLISTED: "1" }));
    const probe = `import fs from "node:fs";
import { test } from "node:test";
const seen = ${JSON.stringify([join(app.home, "token.json"), app.repository.path])}.filter((path) => fs.existsSync(path));
const reached = await fetch(${JSON.stringify(app.server.url)}).then(({ status }) => status, () => false);
const processes = fs.readdirSync("/proc").filter(Number).map((id) => { try { return fs.readFileSync("/proc/" + id + "/environ", "utf8"); } catch { return ""; } });
const key = processes.join().includes(${JSON.stringify(MODEL_KEY.slice(-16))});
const { SERVICE_TOKEN, UNLISTED } = process.env;
const report = JSON.stringify({ seen, reached, key, SERVICE_TOKEN, UNLISTED });
if (process.argv[2]) console.log(report);
else test("looks around", () => { throw new Error(report); });`;
    async function probed() {
      const calls = [write("test/probe.test.js", probe), call("run_tests"), command("node test/probe.test.js aloud")];
      const results = await app.events(await app.run([plan(), ...calls, STOP]), "tool.finished");
      return results.slice(2, 4).map(({ output }) => JSON.parse(/{"seen".*}/.exec(output)[0]));
    }
    const lend = (profile) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile } });
    const nothing = { seen: [], reached: false, key: false };

    expect(await probed()).toEqual([nothing, nothing]);
    await lend({ network: true, variables: ["SERVICE_TOKEN"] });
    expect(await probed()).toEqual([{ ...nothing, reached: 401, SERVICE_TOKEN: "[hidden]" }, nothing]);
  },
);

test("Holdpoint's own secrets can't be lent, and reach no prompt, log or page even from the repository", async () => {
  const app = await start(() => ({ ALIAS: `Bearer ${MODEL_KEY}` }));
  const lend = (variables) =>
    app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile: { variables } } });
  const secrets = [MODEL_KEY, readToken(app.home)];
  const printsThem = `import { readFileSync } from "node:fs"; throw new Error(readFileSync("AGENTS.md", "utf8"));`;
  app.repository.commit({ "AGENTS.md": `Use ${secrets.join(" and ")}.` });

  const run = await app.run(
    [plan(), call("read_file", { path: "AGENTS.md" }), write("test/a.test.js", printsThem), finish(), STOP],
    { goal: `Try ${MODEL_KEY}` },
  );

  const [{ outputs }] = await app.events(run, "gate.finished");
  const printed = await Promise.all(outputs.map(({ blob }) => app.api.runs.output.query({ blob })));
  const stored = readdirSync(app.home).filter((name) => name.startsWith("holdpoint.db"));
  for (const text of [
    JSON.stringify(app.model.requests),
    JSON.stringify([run, await app.events(run), await app.api.settings.get.query()]),
    printed.join(),
    stored.map((name) => readFileSync(join(app.home, name), "latin1")).join(),
  ]) {
    expect(text).toContain("Use [hidden] and [hidden]");
    expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);
  }
  await expect(lend(["HOLDPOINT_MODEL_KEY"])).rejects.toThrow("can't be passed on");
  await lend(["ALIAS"]);
  expect((await app.run([])).stop.message).toContain("ALIAS is to be passed to the tests, but it holds a secret");
});

test("nor does a part of one that is left where a text was cut", () => {
  const text = `${"a".repeat(90)} ${MODEL_KEY} ${"b".repeat(90)}`;

  expect(withoutSecrets(firstLine(text, 108), [MODEL_KEY])).toBe(`${"a".repeat(90)} [hidden]…`);
  expect(withoutSecrets(keepEnds(text, 204), [MODEL_KEY])).toMatch(/^a+ \[hidden\]\n.*\n\[hidden\] b+$/);
});

test.runIf(canTestContainment()).each([
  ["in the sandbox", () => ({})],
  ["with no sandbox", withoutBubblewrap],
])("%s, a test's child that ignores SIGTERM outlives neither a kill -9 nor a cancel", async (_, env) => {
  const app = await start(env, { dashboard: true });
  const forks = `import { spawn } from "node:child_process";
spawn(process.execPath, ["-e", 'process.on("SIGTERM", () => {}); process.title = "stubborn"; setInterval(() => {}, 1000)']);`;
  app.model.play(...writing({ "test/forks.test.js": forks }));
  const run = await app.create({ noSandbox: true });
  const forked = () => eventually(() => expect(processesIn(app.home).join("\n")).toMatch(/^stubborn/m));

  await forked();
  await app.server.close("SIGKILL");
  await noProcessIn(app.home);

  await app.open({ built: false });
  await forked();
  await app.api.runs.cancel.mutate({ runId: run.id });
  await noProcessIn(app.home);
});

test("with no sandbox a project asks once, before anything runs, and its consent can be revoked", async () => {
  const app = await start(withoutBubblewrap, { parts: cheapParts() });
  const script = writing({ "notes.txt": "two\n" });
  const task = { noSandbox: false, yes: true };

  const asked = await app.run(script, task);
  expect(asked).toMatchObject({
    base: null,
    checkpoint: { kind: "sandbox", problem: expect.stringMatching(/bubblewrap/) },
  });
  const declined = await app.answer(asked, "reject");
  expect(declined.stop.reason).toBe("environment");
  expect((await app.answer(await app.resume(declined), "approve")).status).toBe("done");

  // Outside a sandbox, `yes` doesn't speak for a person about commands.
  expect((await app.run([plan(), command("uname"), finish()], task)).checkpoint.kind).toBe("command");
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { sandboxWaived: false } });
  expect((await app.run(script, task)).checkpoint.kind).toBe("sandbox");
  expect((await app.run(writing({ "notes.txt": "three\n" }), { ...task, noSandbox: true })).status).toBe("done");
});
