import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { SILENCE_S } from "../../server/store/postgres/workers";
import { clientWith, visitor } from "../support/accounts";
import { serve } from "../support/cli";
import { sandboxWorks, temporaryFolder, testEnvironment } from "../support/machine";
import { finish, plan, startModelServer, write } from "../support/model-server";
import { createDatabase, query, startCluster } from "../support/postgres";
import { eventually } from "../support/processes";
import { rounds, WHOLE } from "../support/sample";
import { createRemote, startWorkerProcess } from "../support/team";

/** How many runs are started before each of the three faults. */
const BATCH = rounds(3, 10);
const RUNS = 3 * BATCH;
const POLL_MS = 500;
const FILES = {
  "package.json": { name: "parts", private: true, scripts: { test: "test -s parts/first.txt" } },
  "parts/first.txt": "first\n",
};

const partOf = (request) => Number(/Add part (\d+)/.exec(JSON.stringify(request))[1]);

/** Every run adds a file of its own. The request says which, and how far the run has got. */
function reply(request) {
  const path = `parts/${partOf(request)}.txt`;
  return [plan(path), write(path, `${path}\n`), finish()][
    request.messages.filter(({ role }) => role === "tool").length
  ];
}

/** Holds the next push in one of the remote's hooks, and says whose it is. */
function trap(remote, hook) {
  const folder = temporaryFolder("trap");
  const script = join(remote.path, "hooks", hook);
  writeFileSync(
    `${script}.new`,
    `#!/bin/sh
mkdir ${folder}/sprung 2>/dev/null || exit 0
read old new ref
echo "$HOME $new" > ${folder}/partial && mv ${folder}/partial ${folder}/caught
while [ -d ${folder} ] && [ ! -e ${folder}/released ]; do sleep 0.1; done
`,
    { mode: 0o755 },
  );
  renameSync(`${script}.new`, script);
  return {
    async caught() {
      await eventually(() => expect(existsSync(join(folder, "caught"))).toBe(true));
      const [home, commit] = readFileSync(join(folder, "caught"), "utf8").trim().split(" ");
      return { home, commit };
    },
    release: () => writeFileSync(join(folder, "released"), ""),
  };
}

test(
  `${RUNS} runs each merge once, while a worker is killed, another is frozen and the database crashes`,
  { timeout: 600_000 },
  async () => {
    const [cluster, model] = await Promise.all([startCluster(), startModelServer()]);
    const shared = { ...model.env, HOLDPOINT_DATABASE_URL: await createDatabase(cluster.url) };
    const [webs, workers] = await Promise.all([
      Promise.all([1, 2].map(() => serve(testEnvironment(shared)))),
      Promise.all([1, 2, 3].map(() => startWorkerProcess(testEnvironment(shared)))),
    ]);
    onTestFinished(async () => {
      await Promise.all([...webs, ...workers].map(({ close }) => close("SIGKILL")));
      cluster.remove();
      await model.close();
    });
    const { headers, person } = await visitor(() => webs[0].url).join(webs[0].signInLink);
    const [first, second] = webs.map(({ url }) => clientWith(url, headers));
    const remote = createRemote(FILES);
    const { id: projectId } = await first.projects.add.mutate({ path: remote.url });
    const logOf = (runId) => second.runs.events.query({ runId, limit: 1000 });
    const landed = () =>
      remote
        .git("log", "--format=%H %(trailers:key=Holdpoint-Run,valueonly,separator=%x20)", "main")
        .split("\n")
        .slice(0, -1)
        .map((line) => line.split(" "));

    // The last runs get no answer until the database has gone, so that it goes in the midst of their work.
    let answerTheRest;
    const databaseIsDown = new Promise((resolve) => (answerTheRest = resolve));
    let heldRequests = 0;
    const replyInTime = async (request) => {
      if (partOf(request) >= 2 * BATCH) await (heldRequests++, databaseIsDown);
      return reply(request);
    };
    model.play(...Array(20 * RUNS).fill(replyInTime));
    const ids = [];
    async function startBatch() {
      for (const end = ids.length + BATCH; ids.length < end;) {
        const task = {
          projectId,
          goal: `Add part ${ids.length}`,
          done: { kind: "refactor" },
          // Each outranks those before it, and must still not overtake a merge that has begun.
          priority: ids.length,
          noSandbox: !sandboxWorks(),
        };
        ids.push((await [first, second][ids.length % 2].runs.create.mutate(task)).id);
      }
    }
    // A person at the second web process approves whatever waits, and tries again after an error.
    let isOver = false;
    onTestFinished(() => void (isOver = true));
    const approving = (async () => {
      for (; !isOver; await sleep(POLL_MS)) {
        for (const { checkpoint } of await second.history.open.query().catch(() => [])) {
          if (checkpoint)
            await second.runs.answer
              .mutate({ checkpointId: checkpoint.id, decision: "approve" })
              .catch(() => undefined);
        }
      }
    })();
    async function stopMidPush(hook, signal) {
      const held = trap(remote, hook);
      await startBatch();
      const { home, commit } = await held.caught();
      const worker = workers.find(({ env }) => env.HOME === home);
      process.kill(worker.pid, signal);
      const runs = (await first.team.workers.query()).workers.find(({ id }) => id === worker.id).runs;
      const { id: runId } = runs.find(({ standing }) => standing === "Merging into main");
      // This spares the wait until its silence has lasted long enough.
      const backdate = `UPDATE "Worker" SET "seenAt" = "seenAt" - interval '${SILENCE_S} seconds' WHERE id = $1`;
      if (!WHOLE) await query(shared.HOLDPOINT_DATABASE_URL, backdate, [worker.id]);
      await eventually(async () => expect((await second.runs.get.query({ runId })).status).toBe("done"), POLL_MS);
      return { worker, commit, runId, release: held.release };
    }

    // One dies when its push has arrived, before it can record that. The other freezes just before its push would arrive.
    const killed = await stopMidPush("post-receive", "SIGKILL");
    const frozen = await stopMidPush("pre-receive", "SIGSTOP");
    const logBeforeThaw = await logOf(frozen.runId);
    process.kill(frozen.worker.pid, "SIGCONT");
    for (const { release } of [killed, frozen]) release();
    const alive = workers.filter((worker) => worker !== killed.worker);
    await eventually(
      async () =>
        expect((await first.team.workers.query()).workers.map(({ id }) => id).sort()).toEqual(
          alive.map(({ id }) => id).sort(),
        ),
      POLL_MS,
    );

    await startBatch();
    await eventually(() => expect(heldRequests).toBeGreaterThanOrEqual(2));
    await cluster.stop("immediate");
    answerTheRest();
    const probe = async (path) => (await fetch(webs[0].url + path)).status;
    expect([await probe("/api/health"), await probe("/api/ready")]).toEqual([200, 503]);
    await expect(first.history.open.query()).rejects.toThrow("The database is away");
    expect((await fetch(`${webs[0].url}/history`, { headers })).status).toBe(200);
    await cluster.start();

    await eventually(async () => expect(await probe("/api/ready")).toBe(200), POLL_MS);
    await vi.waitFor(async () => expect(await first.history.open.query()).toEqual([]), {
      timeout: 400_000,
      interval: POLL_MS,
    });
    isOver = true;
    await approving;

    const commits = landed();
    expect(commits.map(([, runId]) => runId).sort()).toEqual(ids.toSorted());
    expect(remote.git("ls-tree", "--name-only", "main:parts").split("\n")).toHaveLength(RUNS + 1);
    for (const [commit, runId] of commits) {
      const events = (await logOf(runId)).map(({ event }) => event);
      const ofType = (type) => events.filter((event) => event.type === type);
      expect(ofType("merge.finished")).toMatchObject([{ commit }]);
      expect(ofType("checkpoint.answered")).toMatchObject([{ person }]);
      expect(ofType("model.replied")).toHaveLength(3);
      expect(remote.git("rev-parse", `${commit}^{tree}`)).toBe(ofType("gate.finished").at(-1).verdict.tree);
      // Merges take turns, so none is overtaken once it has begun.
      expect(ofType("merge.started")).toHaveLength(1);
    }
    for (const { worker, commit, runId } of [killed, frozen]) {
      const [lost, started, finished] = (await logOf(runId)).slice(-3).map(({ event }) => event);
      expect([lost, started, finished]).toMatchObject([{ reason: "worker_lost" }, { type: "run.started" }, { commit }]);
      expect(started.workerId).not.toBe(worker.id);
    }
    expect(await logOf(frozen.runId)).toEqual(logBeforeThaw);

    for (const { exitCode, stderr } of await Promise.all([...alive, ...webs].map(({ close }) => close()))) {
      expect(exitCode).toBe(0);
      for (const line of stderr.split("\n"))
        expect(JSON.parse(line)).toMatchObject({ level: expect.any(String), msg: expect.any(String) });
      expect(stderr).not.toContain(new URL(cluster.url).password);
    }
  },
);
