import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { fold } from "../../server/core/run/evolve";
import { viewOf } from "../../server/core/views/view";
import { SUGGESTED_MODELS } from "../../server/core/model/model-name";
import { blobId } from "../../server/store/blobs";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { ON_POSTGRES } from "../support/machine";
import { call, finish, held, MODEL_KEY, plan, write } from "../support/model-server";
import { QUICK, STOP } from "../support/scripts";

const CHANGE = write("notes.txt", "two\n");

let app;
beforeAll(async () => {
  app = await startHoldpoint({
    files: QUICK,
    parts: cheapParts(),
    env: ({ url }) => ({ ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1`, GOOGLE_GEMINI_BASE_URL: url }),
  });
});
beforeEach(async () => {
  await app.reset();
  for (const provider of ["anthropic", "openai", "google"])
    await app.api.settings.saveKey.mutate({ provider, key: MODEL_KEY });
});
afterAll(() => app.close());

// Dollars for a million tokens: input, cached input and output. The first three are the providers' published prices.
describe.each([
  ["anthropic:claude-sonnet-4-5", [3, 0.3, 15]],
  ["openai:gpt-5", [1.25, 0.125, 10]],
  ["google:gemini-2.5-pro", [1.25, 0.125, 10]],
  ["compatible:local", [2, 1, 4]],
])("%s", (model, [input, cachedInput, output]) => {
  const isHosted = !model.startsWith("compatible");

  test("completes a run, with signatures sent back and cached tokens priced as such", async () => {
    await app.api.settings.save.mutate({ prices: isHosted ? {} : { [model]: { input, cachedInput, output } } });
    const usage = { input: 17_111, cached: 17_102, output: 50, reasoning: 20 };
    const both = {
      text: "Looking first.",
      calls: [...call("read_file", { path: "notes.txt" }).calls, ...CHANGE.calls],
    };

    const waiting = await app.run(
      [plan("notes.txt"), both, finish()].map((reply) => ({ ...reply, usage })),
      { model },
    );

    expect(waiting.checkpoint.kind).toBe("merge");
    expect(await app.events(waiting, "files.changed")).toMatchObject([
      { changed: [{ path: "notes.txt", content: { blob: blobId(Buffer.from("two\n")) } }] },
    ]);
    expect(waiting.usage).toEqual({
      inputTokens: 3 * 17_111,
      cachedInputTokens: 3 * 17_102,
      outputTokens: 150,
      costUsd: expect.closeTo((3 * (9 * input + 17_102 * cachedInput + 50 * output)) / 1e6, 9),
      complete: true,
    });
    // Anthropic reports no count of its own for reasoning.
    expect(waiting.spending[0].reasoningTokens).toBe(model.startsWith("anthropic") ? undefined : 20);
    const last = JSON.stringify(app.model.requests.at(-1));
    expect(last).toContain("Replaced notes.txt.");
    expect(last.includes("signed-thought")).toBe(isHosted);
  });

  test("waits out a rate limit, and never runs the call of a stream that was cut", async () => {
    const limited = { status: 429, headers: { "retry-after": "0" } };
    const cut = { ...write("half.txt", "half\n"), text: "Writing.", cutAfter: isHosted ? -2 : -3 };

    const waiting = await app.run([limited, plan("notes.txt"), cut, CHANGE, STOP], { model });

    expect((await app.events(waiting, "model.failed")).map(({ cause }) => cause)).toEqual(["rate_limit", "transient"]);
    expect(waiting.files.map(({ path }) => path)).toEqual(["notes.txt"]);
    expect(waiting.usage.complete).toBe(false);
  });
});

describe.each(["anthropic:claude-sonnet-4-5", "openai:gpt-5", "google:gemini-2.5-pro"])("%s", (model) => {
  test("stops at once on a wrong key, without showing it, and goes on with the right one", async () => {
    const provider = model.split(":")[0];
    await app.api.settings.saveKey.mutate({ provider, key: "sk-wrong-0123456789" });

    const blocked = await app.run([STOP], { model });

    expect(blocked.stop).toEqual({
      reason: "provider",
      message: expect.stringMatching(/^[^\n]*key[^\n]*Settings[^\n]*$/),
    });
    expect(JSON.stringify(await app.events(blocked))).not.toContain("sk-wrong-0123456789");
    await app.api.settings.saveKey.mutate({ provider, key: MODEL_KEY });
    expect((await app.resume(blocked)).stop.reason).toBe("question");
  });
});

test("each route can have its own provider, and an unknown model is unpriced", async () => {
  const routes = { plan: "anthropic:claude-sonnet-4-5" };

  const { spending, usage } = await app.run([plan("notes.txt"), STOP], { routes });

  expect(spending).toMatchObject([
    { route: "plan", model: routes.plan, costUsd: expect.closeTo(0.0045, 9) },
    { route: "generate", model: "compatible:scripted", costUsd: null },
  ]);
  expect(usage.costUsd).toBeNull();
});

test("twelve rate limits in a row are waited out, each in plain sight", async () => {
  const limited = (seconds) => ({ status: 429, headers: { "retry-after": seconds } });
  const last = held(STOP);
  app.model.play(...Array(11).fill(limited("0")), limited("0.2"), last.reply);
  const created = await app.create();
  await last.reached;

  const log = await app.api.runs.events.query({ runId: created.id });
  const wait = log.findLastIndex(({ event }) => event.type === "turn.awaited");
  expect(viewOf(fold(log.slice(0, wait + 1))).activity).toBe("Waiting 1 second for the provider's rate limit");
  expect((await app.api.runs.get.query({ runId: created.id })).activity).toBe("Waiting for the model");
  last.release();
  const run = await app.settle(created);
  expect(run).toMatchObject({ stop: { reason: "question" }, steps: 1 });
  expect((await app.events(run, "model.failed")).map(({ retryAfterMs }) => retryAfterMs)).toEqual([
    ...Array(11).fill(0),
    200,
  ]);
});

test("a dropped connection is told from a wrong address, and tried again", async () => {
  const run = await app.run([{ drop: true }, STOP]);

  expect(run.stop.reason).toBe("question");
  expect(await app.events(run, "model.failed")).toMatchObject([{ message: expect.stringContaining("dropped") }]);
});

test("a cap on tokens is checked before the first request too", async () => {
  const run = await app.run([STOP], { limits: { maxTokens: 100 } });

  expect([run.stop.reason, app.model.requests]).toEqual(["budget", []]);
});

test("a run resumed with another provider sends it none of the first one's signatures", async () => {
  const blocked = await app.run([call("read_file", { path: "notes.txt" }), STOP, STOP], {
    model: "anthropic:claude-sonnet-4-5",
  });
  expect(JSON.stringify(app.model.requests.at(-1)).match(/cache_control/g)).toHaveLength(3);

  await app.resume(blocked, { model: "google:gemini-2.5-pro", note: "Go on." });

  const sent = JSON.stringify(app.model.requests.at(-1).contents);
  expect(sent).toMatch(/"functionCall".*"read_file".*"functionResponse".*Go on\./);
  expect(sent).not.toMatch(/signed-thought|Let me see/);
});

test("an outage is waited out", async () => {
  const run = await app.run([...Array(8).fill({ status: 529, message: "Overloaded" }), STOP]);

  expect(run.stop.reason).toBe("question");
});

test("a call in markup is run, a broken one is sent back, and one that was only thought of is neither", async () => {
  const markup = (path) =>
    `<function=write_file>\n<parameter=path>\n${path}\n</parameter>\n<parameter=content>\ntwo\n\n</parameter>\n</function>`;
  const replies = [
    `Perhaps ${markup("rejected.txt")} No.</think>${markup("notes.txt")}`,
    markup("cut.txt").slice(0, -30),
  ];

  const run = await app.run([plan("notes.txt"), ...replies.map((text) => ({ text })), STOP]);

  expect([run.stop.reason, run.files.map(({ path }) => path)]).toEqual(["question", ["notes.txt"]]);
  expect(app.model.requests.at(-1).messages.at(-1)).toMatchObject({
    role: "tool",
    content: expect.stringContaining("JSON"),
  });
});

test("Settings offers a suggested model for each provider that lists none", async () => {
  expect(await app.api.settings.models.query()).toEqual(Object.values(SUGGESTED_MODELS));
});

test("a project's routes win over those in Settings, and give way to a task's", async () => {
  const setRoutes = (routes) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { routes } });
  const models = async (task) => (await app.run([plan(), STOP], task)).spending.map(({ model }) => model);
  delete app.env.HOLDPOINT_MODEL;
  await app.api.settings.save.mutate({ model: "compatible:usual", routes: { plan: "compatible:planner" } });
  await setRoutes({ plan: "openai:gpt-5" });

  expect(await models()).toEqual(["openai:gpt-5", "compatible:usual"]);
  expect(await models({ routes: { generate: "compatible:own" } })).toEqual(["openai:gpt-5", "compatible:own"]);
  expect(await models({ model: "compatible:own" })).toEqual(["compatible:own", "compatible:own"]);
  await expect(setRoutes({ plan: "gpt-5" })).rejects.toThrow("is not a model name");
});

test("none of their keys is anywhere in the data folder but its own file", () => {
  const files = readdirSync(app.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const holders = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(MODEL_KEY));

  expect(holders.map(({ name }) => name)).toEqual(ON_POSTGRES ? [] : ["keys.json"]);
});
