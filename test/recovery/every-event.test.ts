import { beforeAll, expect, test, vi } from "vitest";
import { viewOf } from "../../server/core/views/view";
import { Superseded } from "../../server/runner/journal";
import { RunLog } from "../../server/store/log";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { noProcessIn } from "../support/processes";
import { sample, WHOLE } from "../support/sample";
import { expectWholeRun, FILES, INTENTS, playByTheLog, REPLIES, TASK } from "./whole-run";

const story = (types) => types.filter((type) => !INTENTS.includes(type) && !type.startsWith("checkpoint."));

/**
 * Has the server die at each of these writes, the first time that it is tried: just "before" it, when the effect has
 * happened and has no record, or just "after". From then on that server writes nothing, not even that it has stopped.
 */
function dieAtWrites(app, when, points) {
  const { write } = RunLog.prototype;
  const [tried, dead] = [new Map(), new WeakSet()];
  const deaths = { tried, at: [], isDown: false };
  vi.spyOn(console, "error").mockReturnValue();
  vi.spyOn(RunLog.prototype, "write").mockImplementation(async function (runId, before, events, options) {
    if (dead.has(this)) throw new Superseded();
    const types = events.map(({ type }) => type);
    // To die at every restart as well would be a crash loop, and that is blocked.
    const { steps, phase, attempts } = before ? viewOf(before) : {};
    const point = types[0] === "run.started" ? "start" : `${steps} ${phase} ${attempts} ${types}`;
    const dies = points.includes(point) && !tried.has(point);
    if (!tried.has(point)) tried.set(point, { types, reply: steps });
    const die = () => {
      dead.add(this);
      deaths.at.push(point);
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

const faultIn = async (read) => (await read("src/math.js")).includes("a - b") && "It subtracts.";

async function wholeRun(when, points) {
  const app = await startHoldpoint({ files: FILES, parts: WHOLE ? {} : cheapParts(faultIn) });
  const deaths = dieAtWrites(app, when, points);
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
    writes: deaths.tried,
    deaths: deaths.at,
    tree: app.repository.head("HEAD^{tree}"),
  };
}

let undisturbed;
beforeAll(async () => (undisturbed = await wholeRun("never", [])));

/** These writes follow or announce what can't simply be done again, so they are never left to the sample. */
const ALWAYS = ["tool.started", "install.finished", "merge.started", "merge.finished"];

test.each(["after", "before"])("a crash just %s each record leaves the same run", async (when) => {
  const writes = [...undisturbed.writes].map(([point, write]) => ({ point, ...write }));
  const replies = writes.filter(({ types }) => types.includes("model.replied"));
  const commands = writes.filter(({ types }) => types.includes("tool.finished") && types.includes("files.changed"));
  const sampled = [...sample(writes, 4), ...sample(replies, 1), ...sample(commands, 2)];
  const chosen = writes.filter((write) => sampled.includes(write) || write.types.some((type) => ALWAYS.includes(type)));
  const points = chosen.map(({ point }) => point);

  const { types, asked, deaths, tree } = await wholeRun(when, points);

  expect(tree).toBe(undisturbed.tree);
  expect(story(types)).toEqual(story(undisturbed.types));
  expect(deaths).toEqual(points);
  // No two results share a point, so the whole sweep leaves none of them out.
  const results = (all) => all.filter((type) => !INTENTS.includes(type));
  expect(results(writes.flatMap((write) => write.types))).toEqual(results(undisturbed.types));
  expect(new Set(writes.flatMap((write) => write.types))).toEqual(new Set(undisturbed.types));
  // Only a reply that never reached the log is paid for twice.
  const isLost = (index) =>
    when === "before" && chosen.some((write) => replies.includes(write) && write.reply === index);
  expect(asked.map(({ length }) => length)).toEqual(REPLIES.map((_, index) => (isLost(index) ? 2 : 1)));
  // A reply that was lost is asked for in the very same words.
  for (const [first, ...again] of asked) for (const request of again) expect(request).toEqual(first);
});
