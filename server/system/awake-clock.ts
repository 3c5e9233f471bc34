// No clock of the system leaves out a laptop's sleep everywhere, or a paused machine anywhere. This one takes any long
// gap between its own ticks for a sleep.

const TICK_MS = 5000;
const LONGEST_GAP_MS = 30_000;

let lastTick = Date.now();
let slept = 0;
let latest = { until: 0, ms: 0 };

/** The milliseconds for which this process has slept so far. */
export function sleptMs(): number {
  const now = Date.now();
  // A clock that is set back counts as a negative sleep, so that waking time never falls.
  if (now - lastTick > LONGEST_GAP_MS || now < lastTick) slept += now - lastTick;
  if (now - lastTick > LONGEST_GAP_MS) latest = { until: now, ms: now - lastTick };
  // Forget the sleep when the clock is set back. It would otherwise seem to come after every new event.
  if (now < latest.until) latest = { until: 0, ms: 0 };
  lastTick = now;
  return slept;
}

/** The length of the latest sleep, if it came after this time. Otherwise 0. */
export function sleepSince(time: number): number {
  sleptMs();
  return latest.until > time ? latest.ms : 0;
}

setInterval(sleptMs, TICK_MS).unref();

/** Only the difference between two readings has a meaning. */
export function awakeNow(): number {
  const gaps = sleptMs();
  return lastTick - gaps;
}

/** Like `setTimeout`, in waking time. It returns the way to cancel it. */
export function afterAwake(delayMs: number, act: () => void): () => void {
  const deadline = awakeNow() + delayMs;
  const look = (): void => {
    const left = deadline - awakeNow();
    if (left > 0) timer = setTimeout(look, left);
    else act();
  };
  let timer = setTimeout(look, delayMs);
  return () => clearTimeout(timer);
}

const MOST_REPEATS = 2;

/** Does the work again if a sleep may have spoiled its result, as one does to tests that have time-outs of their own. */
export async function repeatAfterSleep<T>(work: () => Promise<T>, isSuspect: (result: T) => boolean): Promise<T> {
  for (let repeats = 0; ; repeats++) {
    const before = sleptMs();
    const result = await work();
    if (sleptMs() === before || !isSuspect(result) || repeats === MOST_REPEATS) return result;
  }
}
