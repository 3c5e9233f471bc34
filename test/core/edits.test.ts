import { expect, test } from "vitest";
import { applyEdits, editsBetween } from "../../server/core/base/edits";

const SEEN = { cap: 10, policy: { reviewPlan: false }, prepare: ["build"], allowedCommands: ["ls", "make"] };
const save = (theirs, mine) =>
  applyEdits({ ...SEEN, ...theirs }, { ...SEEN, ...mine }, editsBetween(SEEN, { ...SEEN, ...mine }));

test("two people each save only what they changed", () => {
  expect(
    save(
      { cap: 20, policy: { reviewPlan: true } },
      { policy: { reviewPlan: false, allowYes: false }, prepare: undefined },
    ),
  ).toStrictEqual({
    cap: 20,
    policy: { reviewPlan: true, allowYes: false },
    allowedCommands: ["ls", "make"],
  });
});

test("revoking one command neither brings another back nor revokes a new one", () => {
  expect(save({ allowedCommands: ["make", "git log"] }, { allowedCommands: ["ls"] }).allowedCommands).toEqual([
    "git log",
  ]);
});

test("two changes of one value clash, unless they agree", () => {
  expect(save({ cap: 20 }, { cap: 20 }).cap).toBe(20);
  expect(() => save({ cap: 20 }, { cap: 30 })).toThrow('changed "cap" to 20');
  expect(() => save({ cap: null }, { cap: 30 })).toThrow('removed "cap"');
  expect(() => save({ prepare: ["generate"] }, { prepare: ["build", "seed"] })).toThrow('to "generate"');
});
