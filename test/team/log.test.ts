import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DEFAULT_LIMITS } from "../../server/core/model/task";
import { openTeamDatabase } from "../../server/store/postgres/database";
import { joinTeam } from "../../server/store/postgres/team";
import { ensureProject, getProject, updateProject } from "../../server/store/projects";
import { readMetrics } from "../../server/store/rollups";
import { temporaryFolder } from "../support/machine";
import { createDatabase, query } from "../support/postgres";
import { eventually } from "../support/processes";
import { relayTo } from "../support/team";

const HARNESS = { actor: "harness" };
const STARTED = { type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [], workerId: "w" };
const note = (text) => [{ type: "note.added", text }];
const join = (address, name) => joinTeam(temporaryFolder(), { HOLDPOINT_DATABASE_URL: address }, { name, live: true });

let url, one, other, projectId;
beforeAll(async () => {
  url = await createDatabase();
  // At once, so that both find the database empty.
  [one, other] = await Promise.all([join(url, "one"), join(url, "other")]);
  projectId = (await ensureProject(one.database, "/nowhere", "main")).id;
});
afterAll(() => Promise.all([one.close(), other.close()]));

function create({ log }, commandKey) {
  const task = {
    ...{ goal: "Do it", done: { kind: "refactor" }, target: "main", protect: [], priority: 0, limits: DEFAULT_LIMITS },
    ...{ model: null, routes: {}, reviewPlan: false, yes: false, noSandbox: false },
  };
  return log.create({ type: "run.created", projectId, taskId: "task", task, review: null }, commandKey);
}
const jobsOf = async ({ id }) =>
  (await query(url, "SELECT FROM graphile_worker._private_jobs WHERE payload->>'runId' = $1", [id])).length;

test("of two processes that write to one run, each decides on what the other has written", async () => {
  const { id } = await create(one);
  const count = ({ log }) => log.append(id, (run) => note(`${run.work.notes.length}`), HARNESS);

  await Promise.all(Array.from({ length: 20 }, (_, index) => count(index % 2 ? one : other)));

  for (const { log } of [one, other])
    expect((await log.state(id)).work.notes).toEqual(Array.from({ length: 20 }, (_, index) => `${index}`));
});

test("a command that reaches two processes acts once", async () => {
  const [first, second] = await Promise.all([create(one, "twice"), create(other, "twice")]);

  expect([second.id, await jobsOf(first)]).toEqual([first.id, 1]);
});

test("totals and settings that many change at once lose nothing", async () => {
  const runs = await Promise.all(Array.from({ length: 12 }, () => create(one)));
  const allow =
    (command) =>
    ({ settings }) => ({ settings: { allowedCommands: [...settings.allowedCommands, command] } });

  await Promise.all(
    runs.flatMap(({ id }, index) => {
      const { log, database } = index % 2 ? one : other;
      return [
        log.append(id, () => [{ type: "run.failed", reason: "gate", message: "" }], HARNESS),
        database.$transaction((transaction) => updateProject(transaction, projectId, allow(id))),
      ];
    }),
  );

  expect((await readMetrics(one.database, {})).total.runs).toBe(12);
  expect((await getProject(one.database, projectId)).settings.allowedCommands).toHaveLength(12);
});

test("a job stands or falls with the event that calls for it", async () => {
  const run = await create(one);
  await one.log.append(run.id, () => [STARTED], HARNESS);
  const interrupt = () => one.log.append(run.id, () => [{ type: "run.interrupted" }], HARNESS);

  await query(url, "ALTER TABLE graphile_worker._private_jobs ADD CONSTRAINT refused CHECK (false) NOT VALID");
  await expect(interrupt()).rejects.toThrow("refused");
  expect([(await other.log.state(run.id)).status, await jobsOf(run)]).toEqual(["working", 1]);

  await query(url, "ALTER TABLE graphile_worker._private_jobs DROP CONSTRAINT refused");
  await interrupt();
  expect([(await other.log.state(run.id)).status, await jobsOf(run)]).toEqual(["queued", 2]);
});

test("another process hears of events and of live text, and is told when it may have missed some", async () => {
  const { id } = await create(one);
  const heard = [];
  other.log.signals
    .on("appended", ({ runId, seq }) => runId === id && seq > 1 && heard.push(seq))
    .on("live", (_, text) => heard.push(text.slice(-3)))
    .on("reset", () => heard.push("reset"));

  one.log.announce(id, `${"\0".repeat(9000)}end`);
  await eventually(() => expect(heard).toEqual(["end"]));
  await query(url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'other'");
  await eventually(() => expect(heard).toEqual(["end", "reset", "reset"]));
  await one.log.append(id, () => note("More"), HARNESS);

  await eventually(() => expect(heard).toEqual(["end", "reset", "reset", 2]));
});

describe.each(["before", "after"])("a connection that breaks just %s its COMMIT", (when) => {
  test.each([
    ["a step", note("Once")],
    ["a change of status", [STARTED]],
  ])("stores %s once", async (_, events) => {
    let breaks = 0;
    const filter = (bytes) => (bytes.includes("COMMIT") && breaks-- > 0 ? "break" : "pass");
    const relay = await relayTo(url, { [when === "before" ? "toDatabase" : "toClient"]: filter });
    const behind = await join(relay.url, "behind");
    onTestFinished(() => behind.close().then(relay.close));
    const { id } = await create(behind);

    breaks = 1;
    const { seq } = await behind.log.append(id, () => events, HARNESS);

    expect(breaks).toBeLessThan(1);
    expect([seq, (await one.log.read(id, { after: 1 })).map(({ event }) => event)]).toEqual([2, events]);
  });
});

test("a database that Holdpoint can't use is refused with the cause, and left as it is", async () => {
  const [newer, foreign] = [await createDatabase(), await createDatabase()];
  await (await openTeamDatabase(newer, "test", {})).close();
  await query(newer, "INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('x', '', '9999_later')");
  await query(foreign, 'CREATE TABLE "User" (id int)');
  const latin = await createDatabase(undefined, "ENCODING LATIN1 TEMPLATE template0");
  const refusal = (address) => openTeamDatabase(address, "test", {}).catch(({ message }) => message);

  expect(await refusal(newer)).toContain("written by a newer Holdpoint");
  expect(await refusal(foreign)).toContain("another program's tables");
  expect(await refusal(latin)).toContain("is in LATIN1");
  expect(await refusal(newer.replace(/:\w+@/, ":wrong-password@"))).toMatch(
    /^PostgreSQL can't be used \(password auth/,
  );
  expect(await query(foreign, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).toHaveLength(1);
});
