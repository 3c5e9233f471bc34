import fc from "fast-check";
import { expect, test } from "vitest";
import { applyDelta, contentKey } from "../../server/core/model/change";
import { isWeakening } from "../../server/core/model/finding-kinds";
import { SEED } from "../support/seed";
import { moves, played, task } from "./scenarios";
import { PRICE, treeOf, USAGE } from "./simulation";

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
      if (event.type === "done.changed") [verdict, approval] = [null, null];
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

test("no gate is run, and no merge asked about or begun, while a conflict is open", () => {
  const seen = new Set();
  holds(500, (events) => {
    let open = 0;
    for (const event of events) {
      if (event.type === "change.rebased") open += event.conflicts.length;
      if (event.type === "conflicts.settled") open -= event.indexes.length;
      if (["gate.started", "merge.started"].includes(event.type) || event.subject?.kind === "merge")
        expect(open).toBe(0);
      seen.add(event.type);
    }
  });
  expect([...seen]).toEqual(expect.arrayContaining(["conflict.answered", "conflicts.settled", "checks.changed"]));
});

test("no request is made, and no attempt begun, beyond a cap", () => {
  const stops = new Set();
  holds(500, (events, given) => {
    let [{ limits }, steps, attempts, phase] = [given, 0, 0, "plan"];
    for (const event of events) {
      if (event.type === "run.resumed") ({ limits } = event);
      // Only a person's own request brings a further attempt.
      if (event.type === "attempt.granted" && event.actor === "person")
        limits = { ...limits, maxAttempts: limits.maxAttempts + 1 };
      // An agent that has only answered goes straight back to its checkpoint, and has made no attempt.
      if (event.type === "phase.entered" && phase === "edit" && event.phase === "commit") attempts--;
      if (event.type === "phase.entered") ({ phase } = event);
      if (event.type === "model.replied") steps++;
      const beginsTurn = ["conversation.opened", "conversation.continued"].includes(event.type);
      if (beginsTurn && phase === "edit") attempts++;
      if (event.type === "run.blocked") stops.add(/\b(step|attempt|token|spent|minute)/.exec(event.message)?.[1]);
      if (event.type !== "model.replied" && !beginsTurn) continue;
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
