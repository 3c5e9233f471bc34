import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { knowBase } from "../../../server/gate/baseline";
import { writeBaseline } from "../../../server/gate/baseline-cache";
import { awakeNow } from "../../../server/system/awake-clock";
import { nodeTests, openProject, PLAIN } from "../../support/gate";

const HANGS = {
  "src/text.js":
    'import fs from "node:fs";\nexport const shout = () => { fs.writeFileSync("hung.log", ""); for (;;); };\n',
};

let project;
beforeAll(async () => {
  project = await openProject({ ...PLAIN, "test/third.test.js": nodeTests('test("third", () => {});') });
});
afterAll(() => project.close());
afterEach(() => vi.useRealTimers());

/** A base whose tests are on record as having taken this long. */
async function baseTaking(durationMs, test = "node --test test/*.test.js") {
  const base = await project.base({}, { test });
  const context = await base.contextOf();
  const { baseline } = await knowBase(context);
  await writeBaseline(context, { ...baseline, tests: baseline.tests.map((record) => ({ ...record, durationMs })) });
  return base;
}

async function untilItHangs() {
  while (!existsSync(join(project.workspace.root, "hung.log"))) await pause(20);
}

test.each(["node --test test/*.test.js", "node --test"])(
  "with `%s`, the related tests can fail a change early, and only the whole suite passes it",
  async (command) => {
    const base = await baseTaking(60_000, command);

    const red = await base.gate({ "src/math.js": "export const add = (a, b) => a - b;\n" });
    const green = await base.gate({ "src/math.js": "export const add = (a, b) => b + a;\n" });

    expect(red.verdict).toMatchObject({ passed: false, tests: { ran: 2 }, findings: [] });
    expect(green.verdict).toMatchObject({ passed: true, tests: { ran: 4 }, findings: [] });
    expect(green.progress).toEqual(["Running the related tests", "Running the tests"]);
    expect(green.outputs[0].text.match(/adds zero|shouts/g)).toEqual(["adds zero", "shouts"]);
  },
);

test("a suite that hangs shows its progress, and is stopped at a limit that follows from the base's time", async () => {
  const base = await baseTaking(2000, "node --test --test-concurrency=1 test/*.test.js");
  const progress = [];
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"] });

  const running = base.gate(HANGS, { onProgress: (text) => progress.push(text) });
  await untilItHangs();
  // In steps, and with a look at the clock after each: one leap would pass for a laptop's sleep.
  for (const end = awakeNow() + 70_000; awakeNow() < end;) vi.advanceTimersByTime(5000);
  const { verdict, feedback } = await running;

  expect(progress).toContain("Ran 1 of 3 test files");
  expect(verdict.passed).toBe(false);
  expect(feedback).toMatch(/was stopped after[^]*Unfinished: .*test\/text\.test\.js/);
});

test("cancelling ends a hanging suite, and gives no verdict", async () => {
  const stop = new AbortController();
  const running = (await baseTaking(2000)).gate(HANGS, { signal: stop.signal });
  await untilItHangs();

  stop.abort(new Error("cancelled"));

  await expect(running).rejects.toThrow("cancelled");
});
