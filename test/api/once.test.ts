import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { COMMAND_HEADER } from "../../server/core/base/command-header";
import { clientWith } from "../support/accounts";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";
import { QUICK, writing } from "../support/scripts";

let app;
beforeAll(async () => (app = await startHoldpoint({ files: QUICK, parts: cheapParts() })));
afterAll(() => app.close());

const keyed = (key) => clientWith(app.server.url, { ...app.headers, [COMMAND_HEADER]: key });

test("a command that is sent twice happens once, also with a restart between the two", async () => {
  const key = randomUUID();
  const task = { projectId: app.project.id, goal: "Count", done: { kind: "refactor" }, noSandbox: !sandboxWorks() };
  app.model.play(...writing({ "notes.txt": "two\n" }));
  const [run, twin] = await Promise.all([1, 2].map(() => keyed(key).runs.create.mutate(task)));
  const { checkpoint } = await app.settle(run);
  await keyed(key).changes.takeOver.mutate({ runId: run.id });
  await app.restart();

  expect(twin.id).toBe(run.id);
  expect((await keyed(key).runs.create.mutate(task)).id).toBe(run.id);
  expect((await keyed(key).changes.takeOver.mutate({ runId: run.id })).id).toBe(run.id);
  expect(app.repository.git("branch", "--list", "holdpoint-*").trim()).toBe(`holdpoint-${run.id}`);
  // The same key with another input is another command.
  const mark = { runId: run.id, checkpointId: checkpoint.id, paths: ["notes.txt"] };
  for (const viewed of [true, false])
    expect((await keyed(key).changes.markViewed.mutate({ ...mark, viewed })).files[0].viewedBy).toHaveLength(
      Number(viewed),
    );
});

test("a repeat doesn't undo what was saved since, and a command that was refused can be tried again", async () => {
  const key = randomUUID();
  await keyed(key).settings.save.mutate({ effort: "low" });
  await app.api.settings.save.mutate({ effort: "high" });
  await keyed(key).settings.save.mutate({ effort: "low" });
  expect((await app.api.settings.get.query()).saved.effort).toBe("high");

  const retarget = () => keyed(key).projects.update.mutate({ projectId: app.project.id, target: "next" });
  await expect(retarget()).rejects.toThrow("next");
  app.repository.git("branch", "next");
  expect((await retarget()).target).toBe("next");
});
