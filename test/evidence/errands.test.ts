import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { UserFacingError } from "../../server/core/base/errors";
import { gathered } from "../stories/story";
import { cheapParts } from "../support/cheap-parts";
import { nodeTests, NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { ON_POSTGRES } from "../support/machine";
import { finish, write } from "../support/model-server";
import { writing } from "../support/scripts";

const { evidence: FOUND } = gathered({ tests: 0 });

/** A server whose gathering writes a mutant, tells of a first finding, and then does what `then` says for that call. */
async function start(...then) {
  const parts = cheapParts();
  const calls = [];
  parts.gate.gatherEvidence = async ({ workspace, snapshot, signal, onFound }) => {
    const call = { folder: workspace.folder, signal };
    const stopped = once(signal, "abort");
    calls.push(call);
    await workspace.load(snapshot, signal);
    workspace.files.write("notes.txt", Buffer.from("a mutant\n"));
    await onFound(FOUND);
    const next = then[calls.indexOf(call)];
    if (next instanceof Error) throw next;
    if (next === "stay") await stopped.then(() => signal.throwIfAborted());
    return FOUND;
  };
  const app = await startHoldpoint({ files: NOTHING_TO_INSTALL, parts, env: () => ({ HOLDPOINT_EVIDENCE: "on" }) });
  onTestFinished(() => app.close());
  const viewOf = ({ id }) => app.api.runs.get.query({ runId: id });
  const until = (run, expected) => expect.poll(() => viewOf(run), { timeout: 60_000 }).toMatchObject(expected);
  return { app, calls, until };
}

const MEASURED = { verdict: { evidence: { unrun: [{ file: "a", line: 1 }] } } };

test("gathering goes on after a restart, in a workspace of its own, and an approval neither waits for it nor merges its mutant", async () => {
  const { app, calls, until } = await start("stay", "stay");
  const run = await app.run(writing({ "notes.txt": "two\n" }));
  await until(run, MEASURED);

  await app.restart();
  await expect.poll(async () => (await app.events(run, "evidence.measured")).length, { timeout: 60_000 }).toBe(2);
  const merged = await app.answer(run, "approve");

  expect(merged).toMatchObject({ status: "done", ...MEASURED, errands: { evidence: { state: "stopped" } } });
  expect(app.repository.git("show", "main:notes.txt")).toBe("two");
  await expect.poll(() => calls.map(({ signal }) => signal.aborted)).toEqual([true, true]);
  expect(calls.map(({ folder }) => folder.split("/").at(-1))).toEqual(["spare-1", "spare-1"]);
});

test("gathering makes way while another run is deleted, and that doesn't count towards giving up", async () => {
  const { app, calls, until } = await start("end", "stay");
  const other = await app.run(writing({ "notes.txt": "two\n" }));
  await until(other, { errands: { evidence: { state: "finished" } } });
  const run = await app.run(writing({ "notes.txt": "three\n" }));
  await until(run, MEASURED);

  await app.api.data.deleteRun.mutate({ runId: other.id, followUps: [] });

  await until(run, { errands: { evidence: { state: "finished" } } });
  expect(calls).toHaveLength(3);
  expect(await app.events(run, "errand.started")).toHaveLength(1);
});

test("what can't be gathered says why and blocks nothing, whether or not the policy waits for it", async () => {
  const fault = new UserFacingError("environment", "The install failed.");
  const { app, until } = await start(fault, fault);
  const failed = { errands: { evidence: { state: "failed", problem: "The install failed." } } };

  const first = await app.run(writing({ "notes.txt": "two\n" }));
  await until(first, failed);
  expect((await app.answer(first, "approve")).status).toBe("done");

  app.repository.commit({
    "holdpoint.json": { ...NOTHING_TO_INSTALL["holdpoint.json"], policy: { evidence: { required: true } } },
  });
  const second = await app.run(writing({ "notes.txt": "three\n" }), { yes: true });
  expect(second).toMatchObject({
    ...failed,
    checkpoint: { kind: "merge" },
    askedAgain: expect.stringContaining("could not be gathered"),
  });
});

test.skipIf(ON_POSTGRES)(
  "with both policies, the agent closes the gaps unasked, and the change then merges by itself",
  async () => {
    const config = { ...NOTHING_TO_INSTALL["holdpoint.json"], policy: { evidence: { toAgent: true, required: true } } };
    const app = await startHoldpoint({ files: { ...NOTHING_TO_INSTALL, "holdpoint.json": config } });
    onTestFinished(() => app.close());
    const tests = nodeTests(
      'import { isAdult } from "../src/age.mjs";\ntest("adults", () => assert.deepEqual([17, 18].map(isAdult), [false, true]));',
    );

    const run = await app.run(
      [
        ...writing({ "src/age.mjs": "export const isAdult = (age) => age > 17;\n" }),
        write("test/age.test.mjs", tests),
        finish("Added isAdult, with tests."),
      ],
      { yes: true },
    );

    expect(app.model.prompt()).toContain("No passing test runs these changed lines:\n- src/age.mjs: 1");
    expect(run).toMatchObject({
      status: "done",
      attempts: 2,
      verdict: { findings: [], evidence: { lines: 1, unrun: [], mutants: { tried: 2, untried: 0, survived: [] } } },
    });
  },
);
