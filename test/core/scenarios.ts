import fc from "fast-check";
import { World } from "./simulation";

const WEIGHTS = {
  ...{ work: 120, approve: 40, resume: 16, commitElsewhere: 10, crash: 10, revise: 4, note: 3, replace: 3, rewind: 3 },
  ...{ fault: 3, shutDown: 3, loseWorker: 3, sleep: 3, changeSettings: 3, reject: 2, cancel: 0.3 },
};
const move = fc.oneof(
  ...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight: weight * 10 })),
);
const sometimes = (arbitrary) => fc.oneof(fc.constant(null), fc.constant(null), arbitrary);
export const task = fc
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
export const moves = fc.array(fc.tuple(move, fc.nat()), { maxLength: 150, size: "max" });

export function played(given, script) {
  const world = new World(given);
  for (const next of script) world.play(next);
  return world;
}
