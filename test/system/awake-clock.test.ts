import { expect, test, vi } from "vitest";
import { afterAwake, awakeNow } from "../../server/system/awake-clock";

const HOUR = 3_600_000;

test("a time-out counts only the time in which the machine is awake", () => {
  vi.useFakeTimers();
  const timedOut = vi.fn();
  afterAwake(10_000, timedOut);

  vi.setSystemTime(Date.now() + HOUR);
  const woke = awakeNow();
  vi.advanceTimersByTime(9000);
  expect(awakeNow() - woke).toBe(9000);
  vi.setSystemTime(Date.now() + HOUR);
  expect(awakeNow() - woke).toBe(9000);
  expect(timedOut).not.toHaveBeenCalled();

  vi.advanceTimersByTime(1000);
  expect(timedOut).toHaveBeenCalledOnce();
});
