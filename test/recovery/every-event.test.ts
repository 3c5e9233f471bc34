import { beforeAll, expect, test, vi } from "vitest";
import { Superseded } from "../../server/runner/journal";
import { RunLog } from "../../server/store/log";
import { startHoldpoint } from "../support/holdpoint";
import { noProcessIn } from "../support/processes";
import { expectWholeRun, FILES, INTENTS, playByTheLog, REPLIES, TASK } from "./whole-run";

const story = (types) => types.filter((type) => !INTENTS.includes(type) && !type.startsWith("checkpoint."));

/**
 * Has the server die at each write to the log, the first time that it is tried: just "before" it, when the effect has
 * happened and has no record, or just "after". From then on that server writes nothing, not even that it has stopped.
 */
function dieAtEachWrite(app, when) {
  const { write } = RunLog.prototype;
  const [tried, dead] = [new Set(), new WeakSet()];
  const deaths = { at: [], isDown: false };
  vi.spyOn(console, "error").mockReturnValue();
  vi.spyOn(RunLog.prototype, "write").mockImplementation(async function (runId, before, events, options) {
    if (dead.has(this)) throw new Superseded();
    const types = events.map(({ type }) => type);
    // To die at every restart as well would be a crash loop, and that is blocked.
    const point =
      types[0] === "run.started" ? "start" : `${before?.steps} ${before?.phase} ${before?.attempts} ${types}`;
    const dies = when !== "never" && !tried.has(point);
    tried.add(point);
    const die = () => {
      dead.add(this);
      deaths.at.push(...types);
      deaths.isDown = true;
      void app.server.services.queue.close();
      app.server.services.store.log.signals.emit("died");
      throw new Superseded();
    };
    if (dies && when === "before") die();
    const state = await write.call(this, runId, before, events, options);
    return dies ? die() : state;
  });
  return deaths;
}

async function wholeRun(when) {
  const app = await startHoldpoint({ files: FILES });
  const deaths = dieAtEachWrite(app, when);
  /** As a client does that can't tell whether its request arrived. */
  async function persist(send) {
    for (;;) {
      const died = new Promise((resolve) => app.server.services.store.log.signals.once("died", resolve));
      const sent = deaths.isDown
        ? null
        : await Promise.race([send().catch((error) => (deaths.isDown ? null : error)), died]);
      if (sent instanceof Error) throw sent;
      if (!deaths.isDown) return sent;
      deaths.isDown = false;
      await app.restart();
    }
  }

  const asked = playByTheLog(app, () => run);
  let run = await persist(() => app.create({ ...TASK, commandKey: "create" }));
  const approved = [];
  while ((run = await persist(() => app.settle(run))).checkpoint) {
    const { id } = run.checkpoint;
    approved.push(run.checkpoint);
    await persist(() => app.api.runs.answer.mutate({ checkpointId: id, decision: "approve", commandKey: id }));
  }
  expect(run).toMatchObject({ status: "done", stop: null });
  const log = await expectWholeRun(app, run, approved);
  expect(await app.api.runs.list.query({})).toHaveLength(1);
  await app.close();
  if (process.platform === "linux") await noProcessIn(app.home);
  vi.restoreAllMocks();
  return {
    types: log.map(({ event }) => event.type),
    asked,
    deaths: deaths.at,
    tree: app.repository.head("HEAD^{tree}"),
  };
}

let undisturbed;
beforeAll(async () => (undisturbed = await wholeRun("never")));

test.each([
  ["after", 1],
  ["before", 2],
])("a crash just %s each record leaves the same run, and each request is made %i time(s)", async (when, times) => {
  const { types, asked, deaths, tree } = await wholeRun(when);

  expect(tree).toBe(undisturbed.tree);
  expect(story(types)).toEqual(story(undisturbed.types));
  expect(deaths.filter((type) => !INTENTS.includes(type))).toEqual(
    undisturbed.types.filter((type) => !INTENTS.includes(type)),
  );
  expect(new Set(deaths)).toEqual(new Set(undisturbed.types));
  expect(asked.map(({ length }) => length)).toEqual(REPLIES.map(() => times));
  // A reply that was lost is asked for in the very same words.
  for (const [first, ...again] of asked) for (const request of again) expect(request).toEqual(first);
});
