import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { createClient } from "@libsql/client/sqlite3";
import { extract } from "tar";
import { expect, onTestFinished, test, vi } from "vitest";
import { fold } from "../../server/core/run/evolve";
import { viewOf } from "../../server/core/views/view";
import { PASSWORD, visitor } from "../support/accounts";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { finish, plan, write } from "../support/model-server";
import { createDatabase, POSTGRES_PROGRAMS, query } from "../support/postgres";
import { createRepository } from "../support/repository";

// Version 0.1.0 wrote the files that these tests open, with a scripted model. They must never change, and every later version
// must open them whole.
//
// - data-folder.tar.gz is a data folder without its clones and caches, and team.sql.gz is a team's pg_dump. Each was
//   left by a `kill -9`, with one run waiting for approval, one in the middle of its edits and one in the queue.
// - history-0.1.0.db has a merged run, a rejected undo of it, a run that waits to merge and one that asks a question.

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

/** Runs SQL on a data folder's database. */
function sqlIn(home) {
  return async (sql) => {
    const client = createClient({ url: `file:${join(home, "holdpoint.db")}` });
    const { rows } = await client.execute(sql);
    client.close();
    return rows;
  };
}

async function readStored(sql) {
  const runs = await sql(`SELECT "view" FROM "Run" ORDER BY "number"`);
  const events = await sql(`SELECT "runId", "type", "data" FROM "Event" ORDER BY "seq"`);
  const views = runs.map(({ view }) => JSON.parse(view));
  const reviewed = views.filter(({ leftSinceReview }) => leftSinceReview).map(({ id }) => id);
  return { views: views.map(withMarksByPerson), reviewed, events };
}

/** That version had one set of marks for everyone, and kept in its view what is now worked out for each person. */
function withMarksByPerson(view) {
  const today = structuredClone(view);
  delete today.leftSinceReview;
  for (const file of today.files) {
    file.viewedBy = file.viewed ? [expect.any(String)] : [];
    delete file.viewed;
    delete file.changedSinceReview;
  }
  return today;
}

/** A run may have gone on since, so only the start of its log is compared. */
async function expectWhole({ api }, { views, reviewed, events }) {
  for (const view of views) {
    const stored = events.filter(({ runId }) => runId === view.id);
    const log = await api.runs.events.query({ runId: view.id, limit: view.seq });
    expect(log.map(({ event }) => event)).toMatchObject(
      stored.map(({ type, data }) => ({ type, ...JSON.parse(data) })),
    );
    expect(viewOf(fold(log))).toMatchObject(view);
    expect(Object.values(fold(log).review.readings).some(({ earlier }) => earlier)).toBe(reviewed.includes(view.id));
    expect(await api.runs.timeline.query({ runId: view.id, before: view.seq + 1 })).toHaveLength(log.length);
    for (const { blob } of log.flatMap(({ event }) => event.outputs ?? []))
      expect(await api.runs.output.query({ blob })).toMatch(/node --test/);
  }
}

/** Each of these restores what was stored, and gives the options that start Holdpoint on it. */
async function restoreDataFolder(repository) {
  const home = temporaryFolder("data");
  await extract({ file: "test/store/released/data-folder.tar.gz", cwd: home });
  await sqlIn(home)(`UPDATE "Project" SET "location" = '${repository.path}'`);
  return { sql: sqlIn(home), env: { HOLDPOINT_HOME: home } };
}

async function restoreTeam(repository) {
  const url = await createDatabase();
  const sql = (text) => query(url, text);
  await sql(gunzipSync(readFileSync("test/store/released/team.sql.gz")).toString());
  repository.git("config", "receive.denyCurrentBranch", "updateInstead");
  await sql(`UPDATE "Project" SET "location" = 'file://${repository.path}'`);
  // The sweep would remove the killed worker too, but only once PostgreSQL has been up for 15 seconds.
  await sql(`DELETE FROM "Worker"`);
  return { sql, env: { HOLDPOINT_DATABASE_URL: url } };
}

test.for([
  { what: "data folder", restore: restoreDataFolder, team: false },
  { what: "database", restore: restoreTeam, team: true },
])(
  "the $what that version 0.1.0 left opens whole, and each open run is merged",
  async ({ restore, team }, { skip }) => {
    skip(team && !POSTGRES_PROGRAMS);
    const repository = recreateRepository();
    const { sql, env } = await restore(repository);
    const stored = await readStored(sql);
    const [waiting, halfway, queued] = stored.views;
    expect(stored.views.map(({ status }) => status)).toEqual(["waiting_approval", "working", "queued"]);
    const scripts = {
      [halfway.goal]: [write("second.txt", "after the upgrade\n"), finish()],
      [queued.goal]: [plan("third.txt"), write("third.txt", "three\n"), finish()],
    };
    // The two runs may ask in any order.
    const reply = (request) =>
      scripts[JSON.stringify(request).includes(halfway.goal) ? halfway.goal : queued.goal].shift();

    const app = await startHoldpoint({
      team,
      bare: true,
      parts: cheapParts(),
      env(model) {
        model.play(...Object.values(scripts).flat().fill(reply));
        return { ...model.env, ...env };
      },
      async signIn(url) {
        const admin = visitor(url);
        await admin.auth("sign-in/email", { email: "user@example.com", password: PASSWORD });
        return admin;
      },
    });
    onTestFinished(() => app.close());

    await expectWhole(app, stored);
    expect(await app.api.runs.get.query({ runId: waiting.id })).toMatchObject(waiting);
    expect((await app.api.history.search.query({ q: "HALFWAY" })).rows).toMatchObject([{ id: halfway.id }]);
    for (const run of stored.views) expect((await app.answer(await app.settle(run), "approve")).status).toBe("done");
    expect(["waiting.txt", "first.txt", "second.txt", "third.txt"].map(repository.read)).toEqual([
      "Größe, 二\n",
      "before the upgrade\n",
      "after the upgrade\n",
      "three\n",
    ]);
    // The stored settings hold the model's price.
    expect((await app.api.runs.get.query({ runId: queued.id })).usage.costUsd).toBeGreaterThan(0);
  },
);

test("a history that version 0.1.0 stored opens whole, and its open runs go on", async () => {
  const home = temporaryFolder("data");
  copyFileSync("test/store/history-0.1.0.db", join(home, "holdpoint.db"));
  const stored = await readStored(sqlIn(home));
  const env = (model) => ({ ...model.env, HOLDPOINT_HOME: home });
  const app = await startHoldpoint({ bare: true, parts: cheapParts(), env });
  onTestFinished(() => app.close());

  await expectWhole(app, stored);
  for (const view of stored.views) expect(await app.api.runs.get.query({ runId: view.id })).toMatchObject(view);
  const [blocked, waiting] = stored.views;
  expect(stored.views.map(({ status }) => status)).toEqual(["blocked", "waiting_approval", "done", "failed"]);
  expect((await app.api.history.search.query({ q: "second note" })).rows.map(({ id }) => id)).toEqual([waiting.id]);

  const repository = recreateRepository();
  await app.api.projects.relocate.mutate({ projectId: waiting.projectId, path: repository.path });
  // Its conversation goes on, under today's instructions.
  app.model.play({ text: "It was asked for." });
  const answered = await app.answer(waiting, "revise", { note: "Why?" });
  expect([answered.answer, answered.checkpoint.message]).toEqual(["It was asked for.", waiting.checkpoint.message]);
  expect(JSON.stringify(app.model.requests[0].messages)).toMatch(/A task has two phases.*zwei, 二.*Why\?/);
  expect((await app.answer(answered, "approve")).status).toBe("done");
  expect(repository.read("notes.txt")).toBe("one\nzwei, 二\n");
  app.model.play(write("src/plain.js", "export const plain = true;\n"), finish());
  expect((await app.answer(await app.resume(blocked, { note: "Yes." }), "approve")).status).toBe("done");
  expect(app.model.prompt(0)).toContain("No new packages.");
});
