import { once } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Turns } from "../../server/system/turns";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** `check` asks for a turn, and keeps it until its `ends` is called. One that `installs` does that first. */
function machine(limit) {
  const state = { limit, started: [], told: [], ends: {}, installed: {} };
  const turns = new Turns("checks", () => state.limit);
  state.check = (name, { signal, installs } = {}) => {
    const onWait = (wait) => state.told.push(wait ? `${name} behind ${wait.behind.map(({ runId }) => runId)}` : name);
    return turns.take({ holder: { projectId: "p", runId: name }, onWait }, signal, async (stepAside) => {
      if (installs) await stepAside(() => new Promise((resolve) => (state.installed[name] = resolve)));
      state.started.push(name);
      await new Promise((resolve) => (state.ends[name] = resolve));
    });
  };
  return state;
}

test("checks take turns and hear whom they wait behind, and one that is cancelled gives up its place", async () => {
  const { check, started, told, ends } = machine(2);
  const cancel = new AbortController();
  const [, , c] = [check("a"), check("b"), check("c", cancel), check("d"), check("e")];
  await pass();
  expect(told.splice(0)).toEqual(["c behind a,b", "d behind a,b", "e behind a,b"]);

  cancel.abort();
  await expect(c).rejects.toThrow("aborted");
  expect(started).toEqual(["a", "b"]);
  ends.a();
  await pass();

  expect(started).toEqual(["a", "b", "d"]);
  expect(told.toSorted()).toEqual(["d", "e behind b,d"]);
});

test("raising the limit frees those who wait", async () => {
  const state = machine(1);
  for (const name of "abc") void state.check(name);
  await pass(60_000);
  expect(state.started).toEqual(["a"]);

  state.limit = 3;
  await pass(200);

  expect(state.started).toEqual(["a", "b", "c"]);
});

test("a long install holds up no check and then goes first, and a short one keeps its turn", async () => {
  const { check, started, ends, installed } = machine(1);
  void [check("slow", { installs: true }), check("a"), check("quick", { installs: true }), check("b")];
  await pass(1000);
  expect(started).toEqual(["a"]);

  installed.slow();
  await pass();
  expect(started).toEqual(["a"]);
  ends.a();
  await pass();
  ends.slow();
  await pass(100);
  installed.quick();
  await pass(5000);

  expect(started).toEqual(["a", "slow", "quick"]);
});

test("borrowed work holds up nobody: it is stopped for whoever wants the turn, and begins again after them", async () => {
  const turns = new Turns("checks", () => 1);
  const happened = [];
  const borrowed = turns.borrow(new AbortController().signal, async (signal) => {
    if (happened.push("borrower") > 1) return "finished";
    await once(signal, "abort");
    signal.throwIfAborted();
  });

  await turns.take({ onWait: () => happened.push("waited") }, undefined, async () => {
    happened.push("check");
    await pass(1000);
    happened.push("checked");
  });

  expect(await borrowed).toBe("finished");
  expect(happened).toEqual(["borrower", "check", "checked", "borrower"]);
});
