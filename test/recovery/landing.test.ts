import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import which from "which";
import { quoteWord } from "../../server/core/base/shell";
import { fold } from "../../server/core/run/evolve";
import { cheapParts } from "../support/cheap-parts";
import { BIN, holdpoint, served } from "../support/cli";
import { apiClient, startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { temporaryFolder } from "../support/machine";
import { eventually, isAlive } from "../support/processes";
import { QUICK, writing } from "../support/scripts";

// The real command, in a process group of its own, is stopped while git is about to write the checkout.

const folder = temporaryFolder("bin");
const [HOLD, REACHED] = [join(folder, "hold"), join(folder, "reached")];
const SLOW_GIT = `#!/bin/sh
case "$*" in *"read-tree -m -u"*) : >${REACHED}; while [ -e ${HOLD} ]; do sleep 0.02; done ;; esac
exec ${which.sync("git")} "$@"
`;

let app, repository, runs;
beforeAll(async () => {
  writeFileSync(join(folder, "git"), SLOW_GIT, { mode: 0o755 });
  ({ repository } = app = await startHoldpoint({ files: QUICK, parts: cheapParts(), team: false }));
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile: { test: "test -d src" } } });
  runs = [];
  for (const name of ["a", "b", "c", "d", "e"]) runs.push(await app.run(writing({ [`${name}.txt`]: name })));
  await app.server.close();
});
afterAll(() => app.model.close());

function holdingGit() {
  writeFileSync(HOLD, "");
  rmSync(REACHED, { force: true });
  return { ...app.env, PATH: `${folder}:${process.env.PATH}` };
}

const start = (...args) => holdpoint(args, holdingGit(), { detached: true });
const amongFiles = () => eventually(() => expect(existsSync(REACHED)).toBe(true));
const logOf = async ({ id }) => (await holdpointHere(["export", id], app.env)).stdout;

function expectLanded({ id }, name) {
  expect(repository.git("log", "-1", "--format=%B")).toContain(`Holdpoint-Run: ${id}`);
  expect([repository.read(`${name}.txt`), repository.git("status", "--porcelain")]).toEqual([name, ""]);
}

test("Ctrl-C to the whole group, even twice, lets a command's landing finish", async () => {
  const command = start("approve", runs[0].checkpoint.id);
  let said = "";
  command.stderr.on("data", (chunk) => (said += chunk));
  await amongFiles();

  process.kill(-command.pid, "SIGINT");
  await eventually(() => expect(said).toContain("holdpoint resume"));
  process.kill(-command.pid, "SIGINT");
  rmSync(HOLD);
  await command;

  expectLanded(runs[0], "a");
  expect(await logOf(runs[0])).toContain("merge.finished");
});

test.runIf(process.platform === "linux")("a closed terminal, which takes no more output, lets it finish", async () => {
  const pidFile = join(folder, "pid");
  const command = [process.execPath, BIN, "approve", runs[4].checkpoint.id].map(quoteWord).join(" ");
  const env = { ...holdingGit(), TERM: "xterm" };
  const line = `stty cols 80; echo $$ >${pidFile}; exec ${command}`;
  const terminal = execa("script", ["-qec", line, "/dev/null"], { env, extendEnv: false, reject: false });
  await amongFiles();

  terminal.kill("SIGKILL");
  await terminal;
  rmSync(HOLD);
  await eventually(() => expect(isAlive(Number(readFileSync(pidFile, "utf8")))).toBe(false));

  expect((await logOf(runs[4])).includes("merge.finished")).toBe(true);
  expectLanded(runs[4], "e");
});

test("SIGTERM lets a server's landing finish", async () => {
  const server = await served(start("--port", "0"));
  await apiClient(server.url, app.home).runs.answer.mutate({
    checkpointId: runs[1].checkpoint.id,
    decision: "approve",
  });
  await amongFiles();

  process.kill(-server.pid, "SIGTERM");
  await eventually(() => expect(fetch(server.url)).rejects.toThrow());
  rmSync(HOLD);

  expect((await server.ended).exitCode).toBe(0);
  expectLanded(runs[1], "b");
  expect(await logOf(runs[1])).toContain("merge.finished");
});

test("after a kill -9 git finishes by itself, and the run that waited behind is not blamed", async () => {
  const server = await served(start("--port", "0"));
  const api = apiClient(server.url, app.home);
  await api.runs.answer.mutate({ checkpointId: runs[2].checkpoint.id, decision: "approve" });
  await amongFiles();
  await api.runs.answer.mutate({ checkpointId: runs[3].checkpoint.id, decision: "approve" });
  await eventually(async () =>
    expect((await api.runs.get.query({ runId: runs[3].id })).activity).toBe("Waiting for a turn to land"),
  );

  process.kill(-server.pid, "SIGKILL");
  await server.ended;
  rmSync(HOLD);
  await eventually(() => expectLanded(runs[2], "c"));
  const commit = repository.head();
  repository.commit({ "notes.txt": "a note\n" });

  await app.open();
  const [landed, next] = [await app.settle(runs[2]), await app.settle(runs[3])];
  const log = await app.api.runs.events.query({ runId: next.id });
  await app.server.close();
  expect([landed.merged.commit, next.status]).toEqual([commit, "done"]);
  const restart = log.findLastIndex(({ event }) => event.type === "run.started");
  expect(fold(log.slice(0, restart + 1)).recovery.crashes).toBe(0);
});
