import { expect, test } from "vitest";
import { hasAllowance, pauseAfter } from "../../server/core/run/pull/pace";

const MINUTE = 60_000;

test("a pull request is asked about less often the longer it is quiet", () => {
  expect([0, 5 * MINUTE, 600 * MINUTE].map(pauseAfter)).toEqual([3000, 30_000, 3 * MINUTE]);
});

test("routine looks leave room for news, and all stop below a tenth of GitHub's allowance until the hour has passed", () => {
  const allowed = (requests, now) => ["routine", "any"].map((look) => hasAllowance([{ at: 0, requests }], now, look));
  expect(allowed(100, MINUTE)).toEqual([true, true]);
  expect(allowed(400, MINUTE)).toEqual([false, true]);
  expect(allowed(490, 59 * MINUTE)).toEqual([false, false]);
  expect(allowed(490, 60 * MINUTE)).toEqual([true, true]);
});
