import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { call } from "../support/model-server";
import { QUICK } from "../support/scripts";

let app;
beforeAll(async () => (app = await startHoldpoint({ files: QUICK, parts: cheapParts() })));
afterAll(() => app.close());

const blockedRun = () => app.run([call("ask_human", { question: "Which?" })]);
const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

async function growTo(runId, last) {
  const { log } = app.server.services.store;
  while ((await log.state(runId)).seq < last)
    await log.append(runId, () => [{ type: "note.added", text: "More." }], { actor: "harness" });
}

/** Reads the stream as a browser does, until each run has reached its `seq`. */
async function read(cursors, until, lastEventId) {
  const response = await fetch(
    `${app.server.url}/api/trpc/runs.watch?input=${encodeURIComponent(JSON.stringify({ cursors }))}`,
    {
      headers: { ...app.headers, ...(lastEventId && { "last-event-id": lastEventId }) },
    },
  );
  const body = Readable.fromWeb(response.body);
  const seen = Object.fromEntries(Object.keys(until).map((runId) => [runId, []]));
  for await (const line of createInterface(body)) {
    if (line.startsWith("data: {")) {
      for (const { runId, entries } of JSON.parse(line.slice(6)).entries ?? [])
        seen[runId].push(...entries.map(({ seq }) => seq));
    }
    if (line.startsWith("id: ") && Object.entries(until).every(([runId, seq]) => seen[runId].at(-1) >= seq)) {
      body.destroy();
      return { seen, id: line.slice(4) };
    }
  }
}

test("after a drop at event 10 and a restart, 11 to 30 arrive once each and in order", async () => {
  const { id } = await blockedRun();
  await growTo(id, 10);
  const before = await read(`${id}:0`, { [id]: 10 });
  expect(before.seen[id]).toEqual(numbers(1, 10));

  await growTo(id, 20);
  await app.restart();
  const [after] = await Promise.all([read(`${id}:0`, { [id]: 30 }, before.id), growTo(id, 30)]);

  expect(after.seen[id]).toEqual(numbers(11, 30));
});

test("one stream follows several runs, each from its own place, however far behind", async () => {
  const [near, far] = [await blockedRun(), await blockedRun()];
  const notes = Array(1200).fill({ type: "note.added", text: "More." });
  await app.server.services.store.log.append(far.id, () => notes, { actor: "harness" });

  const [{ seen }] = await Promise.all([
    read(`${near.id}:5,${far.id}:2`, { [near.id]: 40, [far.id]: 1230 }),
    growTo(near.id, 40),
    growTo(far.id, 1230),
  ]);

  expect(seen).toEqual({ [near.id]: numbers(6, 40), [far.id]: numbers(3, 1230) });
  const latest = await app.api.runs.timeline.query({ runId: far.id });
  const earlier = await app.api.runs.timeline.query({ runId: far.id, before: latest[0].seq });
  expect([...earlier, ...latest].map(({ seq }) => seq)).toEqual(numbers(731, 1230));
});
