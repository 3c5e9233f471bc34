import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { applyDelta, contentKey } from "../../server/run/change";
import { fold } from "../../server/run/evolve";
import { metricsOf } from "../../server/run/metrics";
import { sumTallies, tallyOf } from "../../server/run/tally";
import { isWeakening } from "../../server/run/verdict";
import { openDatabase } from "../../server/store/database";
import { RunLog } from "../../server/store/log";
import { columnsOf } from "../../server/store/projection";
import { ensureProject } from "../../server/store/projects";
import { readMetrics } from "../../server/store/rollups";
import { temporaryFolder } from "../support/machine";
import { SEED } from "../support/seed";
import { PRICE, treeOf, USAGE, World } from "./simulation";

const WEIGHTS = {
  ...{ work: 120, approve: 40, resume: 16, commitElsewhere: 10, crash: 10, revise: 4, note: 3, replace: 3, rewind: 3 },
  ...{ fault: 3, shutDown: 3, sleep: 3, reject: 2, cancel: 0.3 },
};
const move = fc.oneof(
  ...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight: weight * 10 })),
);
const sometimes = (arbitrary) => fc.oneof(fc.constant(null), fc.constant(null), arbitrary);
const task = fc
  .record({
    yes: fc.boolean(),
    reviewPlan: fc.boolean(),
    limits: fc.record({
      maxSteps: fc.integer({ min: 2, max: 30 }),
      maxAttempts: fc.integer({ min: 1, max: 5 }),
      maxTokens: sometimes(fc.integer({ min: 1000, max: 20_000 })),
      maxCost: sometimes(fc.integer({ min: 1, max: 5 })),
      maxMinutes: sometimes(fc.constantFrom(0.5, 1, 2)),
    }),
  })
  .map((drawn) => ({
    ...{ goal: "Do it", done: { kind: "refactor" }, target: "main", protect: [], priority: 0 },
    ...{ model: null, routes: {}, noSandbox: false, ...drawn },
  }));
const moves = fc.array(fc.tuple(move, fc.nat()), { maxLength: 150, size: "max" });

function played(given, script) {
  const world = new World(given);
  for (const next of script) world.play(next);
  return world;
}

/** Each event with who wrote it. The checks below go by these alone, and not by the state that the core keeps. */
const eventsOf = ({ writes }) => writes.flatMap(({ actor, events }) => events.map((event) => ({ ...event, actor })));

function holds(numRuns, check) {
  fc.assert(
    fc.property(task, moves, (given, script) => check(eventsOf(played(given, script)), given)),
    { seed: SEED, numRuns, unbiased: true },
  );
}

test("nothing merges without a green verdict on that very tree, and an approval of those very files", () => {
  const seen = new Set();
  holds(1500, (events, { yes }) => {
    let [base, files, verdict, question, approval, merges, wasReviewed] = [null, [], null, null, null, 0, false];
    const bytes = () => files.map(contentKey).sort();
    for (const event of events) {
      if (event.type === "workspace.prepared") base = event.base;
      if (event.type === "files.changed") files = applyDelta(files, event);
      if (event.type === "change.rebased") ({ base, files } = event);
      if (event.type === "gate.finished") ({ verdict } = event);
      if (event.type === "checkpoint.opened") question = event.subject;
      if (event.type === "change.replaced") [approval, wasReviewed] = [null, true];
      if (event.type === "checkpoint.answered" && question.kind === "merge") {
        expect(question.tree).toBe(treeOf(base, files));
        const confirmed = verdict.findings.filter((_, index) => event.confirmed.includes(`finding:${index}`));
        approval = event.decision === "approve" ? { actor: event.actor, base, bytes: bytes(), confirmed } : null;
        wasReviewed ||= event.actor === "person";
      }
      if (event.type === "merge.finished") expect(++merges).toBe(1);
      if (event.type !== "merge.started") continue;

      const candidate = { base, tree: treeOf(base, files) };
      expect(event).toMatchObject(candidate);
      expect(verdict).toMatchObject({ passed: true, ...candidate });
      expect(approval?.bytes).toEqual(bytes());
      expect(approval.confirmed).toEqual(expect.arrayContaining(verdict.findings.filter(isWeakening)));
      if (approval.actor !== "person")
        expect([yes, wasReviewed, verdict.findings, files.length <= 3]).toEqual([true, false, [], true]);
      seen.add(`by ${approval.actor}${approval.base === base ? "" : ", rebased"}`);
    }
  });
  expect([...seen].sort()).toEqual(["by harness", "by harness, rebased", "by person", "by person, rebased"]);
});

test("no request is made, and no attempt begun, beyond a cap", () => {
  const stops = new Set();
  holds(500, (events, given) => {
    let [{ limits }, steps, attempts, phase] = [given, 0, 0, "plan"];
    for (const event of events) {
      if (event.type === "run.resumed") ({ limits } = event);
      if (event.type === "phase.entered") ({ phase } = event);
      if (event.type === "model.replied") steps++;
      if (event.type === "conversation.opened" && phase === "edit") attempts++;
      if (event.type === "run.blocked") stops.add(/\b(step|attempt|token|spent|minute)/.exec(event.message)?.[1]);
      if (event.type !== "model.replied" && event.type !== "conversation.opened") continue;
      expect(steps).toBeLessThanOrEqual(limits.maxSteps);
      expect(attempts).toBeLessThanOrEqual(limits.maxAttempts);
      expect(steps * (USAGE.inputTokens + USAGE.outputTokens)).toBeLessThanOrEqual(limits.maxTokens ?? Infinity);
      expect(steps * PRICE).toBeLessThanOrEqual(limits.maxCost ?? Infinity);
    }
  });
  expect([...stops]).toEqual(expect.arrayContaining(["step", "attempt", "token", "spent", "minute"]));
});

test("working time stays within its cap, leaves out sleep, and an ended run stays ended", () => {
  fc.assert(
    fc.property(task, moves, (given, script) => {
      const { writes, run } = played(given, script);
      expect(run.time.working).toBeLessThanOrEqual(writes.length * 1000);
      for (const { before, events } of writes.slice(1)) {
        expect(["done", "failed", "cancelled"]).not.toContain(before.status);
        if (events[0].type === "model.requested")
          expect(before.time.working).toBeLessThan((before.limits.maxMinutes ?? Infinity) * 60_000);
      }
    }),
    { seed: SEED, numRuns: 300, unbiased: true },
  );
});

test("what the database holds of each run, and of all together, is the fold of their logs", async () => {
  const database = await openDatabase(temporaryFolder());
  onTestFinished(() => database.$disconnect());
  const log = new RunLog(database);
  const { id: projectId } = await ensureProject(database, "/nowhere", "main");
  const runs = [];

  for (const [given, script] of fc.sample(fc.tuple(task, moves), { seed: SEED, numRuns: 20, unbiased: true })) {
    const [creation, ...writes] = played(given, script).writes;
    const { id } = await log.create({ ...creation.events[0], projectId });
    const logged = [];
    for (const { actor, events } of writes) {
      await log.append(id, () => events, { actor });
      logged.push(...(await log.read(id, { after: logged.length })));
      expect(await database.run.findUnique({ where: { id } })).toMatchObject(columnsOf(fold(logged)));
    }
    runs.push(fold(await log.read(id)));
  }

  expect((await readMetrics(database, {})).total).toEqual(metricsOf(sumTallies(runs.map(tallyOf))));
  expect(runs.map(({ status }) => status)).toEqual(expect.arrayContaining(["done", "blocked"]));
});
