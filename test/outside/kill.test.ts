import { expect, onTestFinished, test } from "vitest";
import { canTestContainment } from "../support/machine";
import { eventually, noProcessIn, processesIn } from "../support/processes";
import { QUICK } from "../support/scripts";
import { says, shell, withStandIn } from "./stand-in";

test.runIf(canTestContainment())(
  "a kill -9 leaves none of an agent's processes, and its conversation goes on",
  async () => {
    const app = await withStandIn({ files: QUICK, dashboard: true });
    onTestFinished(() => app.close());
    const lasting = `tail -F ${app.home}-lasting`;
    app.model.play(shell("echo one > one.txt", "I begin."), shell(`setsid ${lasting}`), says("Done."));
    const run = await app.create();
    await eventually(async () => {
      expect((await app.api.runs.get.query({ runId: run.id })).files).toHaveLength(1);
      expect(processesIn(lasting)).not.toEqual([]);
    });

    await app.server.close("SIGKILL");
    await noProcessIn(app.home);
    await app.open({ built: false });

    expect(await app.settle(run)).toMatchObject({
      attempts: 1,
      checkpoint: { kind: "merge" },
      files: [{ path: "one.txt" }],
    });
    expect(app.model.prompt()).toMatch(/I begin\.[^]*stopped abruptly/);
  },
);
