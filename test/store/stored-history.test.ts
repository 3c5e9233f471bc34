import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { fold } from "../../server/core/run/evolve";
import { viewOf } from "../../server/core/views/view";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { finish, write } from "../support/model-server";
import { createRepository } from "../support/repository";

// history-0.1.0.db was written by that version, with a scripted model. It must never change, and every later version
// must open it whole. It has a merged run, a rejected undo of it, a run that waits to merge and one that asks a question.

/** The repository as those runs found it, down to the commit's id. */
function recreateRepository() {
  for (const name of ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]) vi.stubEnv(name, "2026-12-01T12:00:00Z");
  const repository = createRepository({
    ".gitignore": "*.log\n.env\n",
    "package.json": { name: "quick", private: true, type: "module", scripts: { test: "node --test test/*.test.js" } },
    "src/math.js": "export const add = (a, b) => a + b;\n",
    "notes.txt": "one\n",
    "test/math.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { add } from "../src/math.js";

test("adds", () => assert.equal(add(2, 3), 5));
`,
  });
  vi.unstubAllEnvs();
  return repository;
}

test("a history that version 0.1.0 stored opens whole, and its open runs go on", async () => {
  const home = temporaryFolder("data");
  copyFileSync("test/store/history-0.1.0.db", join(home, "holdpoint.db"));
  const client = createClient({ url: `file:${join(home, "holdpoint.db")}` });
  const runs = (await client.execute("SELECT id, view FROM Run ORDER BY number")).rows;
  const events = (await client.execute("SELECT runId, type, data FROM Event ORDER BY seq")).rows;
  client.close();
  const app = await startHoldpoint({ bare: true, env: (model) => ({ ...model.env, HOLDPOINT_HOME: home }) });
  onTestFinished(() => app.close());

  for (const { id, view } of runs) {
    const log = await app.api.runs.events.query({ runId: id });
    expect(log.map(({ event }) => event)).toMatchObject(
      events.filter(({ runId }) => runId === id).map(({ type, data }) => ({ type, ...JSON.parse(data) })),
    );
    expect(await app.api.runs.get.query({ runId: id })).toMatchObject(JSON.parse(view));
    expect(viewOf(fold(log))).toMatchObject(JSON.parse(view));
    expect(await app.api.runs.timeline.query({ runId: id })).toHaveLength(log.length);
    for (const { blob } of log.flatMap(({ event }) => event.outputs ?? []))
      expect(await app.api.runs.output.query({ blob })).toMatch(/node --test/);
  }
  const [blocked, waiting, done, undo] = runs.map(({ view }) => JSON.parse(view));
  expect([blocked, waiting, done, undo].map(({ status }) => status)).toEqual([
    "blocked",
    "waiting_approval",
    "done",
    "failed",
  ]);
  expect((await app.api.history.search.query({ q: "second note" })).rows.map(({ id }) => id)).toEqual([waiting.id]);

  const repository = recreateRepository();
  await app.api.projects.relocate.mutate({ projectId: waiting.projectId, path: repository.path });
  expect((await app.answer(waiting, "approve")).status).toBe("done");
  expect(repository.read("notes.txt")).toBe("one\nzwei, 二\n");
  app.model.play(write("src/plain.js", "export const plain = true;\n"), finish());
  expect((await app.answer(await app.resume(blocked, { note: "Yes." }), "approve")).status).toBe("done");
  expect(app.model.prompt(0)).toContain("No new packages.");
});
