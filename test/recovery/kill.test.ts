import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { fold } from "../../server/core/run/evolve";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { noProcessIn } from "../support/processes";
import { sample } from "../support/sample";
import { SEED } from "../support/seed";
import { expectWholeRun, FILES, playByTheLog, REPLIES, TASK } from "./whole-run";

/** Where the server is killed, and the phase that the run is then in. Each kill costs a start of the server. */
const KILLS = sample(
  Object.entries({
    plan: "plan",
    retrieve: "retrieve",
    edit: "edit",
    verify: "verify",
    install: "edit",
    commit: "commit",
  }),
  2,
);
const isKilledIn = (name) => KILLS.some(([where]) => where === name);

/** A git that is the real one, except that it can kill the server just before one of its calls. */
function deadlyGit() {
  const folder = temporaryFolder("bin");
  const script = `#!/bin/sh
for turn in ${folder}/turn-*; do
  rm "$turn" 2>/dev/null || continue
  case $turn in *-last) kill -9 "$(cat ${folder}/pid)" ;; esac
  break
done
exec ${which.sync("git")} "$@"
`;
  writeFileSync(join(folder, "git"), script, { mode: 0o755 });
  return {
    PATH: `${folder}:${process.env.PATH}`,
    killAfter(calls, pid) {
      writeFileSync(join(folder, "pid"), `${pid}`);
      for (const turn of [...Array(calls).keys(), "last"]) writeFileSync(join(folder, `turn-${turn}`), "");
    },
  };
}

test.runIf(process.platform === "linux")("after a kill -9 in each phase, the run goes on by itself", async () => {
  const git = deadlyGit();
  const app = await startHoldpoint({ files: FILES, dashboard: true, env: () => ({ PATH: git.PATH }) });
  onTestFinished(() => app.close());
  // How many calls of git each phase gets through. Each makes more than its most.
  const most = { retrieve: 1, edit: 3, verify: 2, install: 8, commit: 20 };
  const [calls] = fc.sample(
    fc.record(Object.fromEntries(Object.entries(most).map(([name, max]) => [name, fc.noBias(fc.nat({ max }))]))),
    { seed: SEED, numRuns: 1 },
  );
  function killIn(name) {
    if (!(name in calls) || !isKilledIn(name)) return;
    git.killAfter(calls[name], app.server.pid);
    delete calls[name];
  }
  async function persist(send) {
    for (;;) {
      const { ended } = app.server;
      try {
        return await send();
      } catch (error) {
        if (error.data) throw error;
        expect((await ended).signal).toBe("SIGKILL");
        await noProcessIn(app.home);
        await app.open();
      }
    }
  }

  const asked = playByTheLog(
    app,
    () => run,
    async (reply) => {
      // Planning starts no git, so that kill comes while the model is being asked.
      if (isKilledIn("plan") && reply === 1 && asked[1].length === 1) await app.server.close("SIGKILL");
      killIn({ 3: "edit", 4: "verify" }[reply]);
    },
  );
  let run = await app.create(TASK);
  const approved = [];
  while ((run = await persist(() => app.settle(run))).checkpoint) {
    const { id, kind } = run.checkpoint;
    approved.push(run.checkpoint);
    killIn({ plan: "retrieve", dependency: "install", merge: "commit" }[kind]);
    await persist(() => app.api.runs.answer.mutate({ checkpointId: id, decision: "approve", commandKey: id }));
  }

  expect(run).toMatchObject({ status: "done", stop: null });
  const log = await expectWholeRun(app, run, approved);
  const killedIn = log.flatMap(({ event }, index) => {
    const before = event.type === "run.started" && fold(log.slice(0, index));
    return before.status === "working" ? [before.phase] : [];
  });
  expect(killedIn).toEqual(KILLS.map(([, phase]) => phase));
  expect(asked.map(({ length }) => length)).toEqual(
    REPLIES.map((_, reply) => (isKilledIn("plan") && reply === 1 ? 2 : 1)),
  );
});
