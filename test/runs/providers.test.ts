import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { startHoldpoint } from "../support/holdpoint";
import { call, finish, MODEL_KEY, plan, write } from "../support/model-server";
import { QUICK } from "../support/scripts";

const CHANGE = write("notes.txt", "two\n");

let app;
beforeAll(async () => {
  app = await startHoldpoint({
    files: QUICK,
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
    const usage = { input: 17_111, cached: 17_102, output: 50 };
    const both = {
      text: "Looking first.",
      calls: [...call("read_file", { path: "notes.txt" }).calls, ...CHANGE.calls],
    };

    const waiting = await app.run(
      [plan("notes.txt"), both, finish()].map((reply) => ({ ...reply, usage })),
      { model },
    );
    const done = await app.answer(waiting, "approve");

    expect(app.repository.read("notes.txt")).toBe("two\n");
    expect(done.usage).toEqual({
      inputTokens: 3 * 17_111,
      cachedInputTokens: 3 * 17_102,
      outputTokens: 150,
      costUsd: expect.closeTo((3 * (9 * input + 17_102 * cachedInput + 50 * output)) / 1e6, 9),
      complete: true,
    });
    const last = JSON.stringify(app.model.requests.at(-1));
    expect(last).toContain("Replaced notes.txt.");
    expect(last.includes("signed-thought")).toBe(isHosted);
  });

  test("waits out a rate limit, and never runs the call of a stream that was cut", async () => {
    const limited = { status: 429, headers: { "retry-after": "0" } };
    const cut = { ...write("half.txt", "half\n"), text: "Writing.", cutAfter: isHosted ? -2 : -3 };

    const waiting = await app.run([limited, plan("notes.txt"), cut, CHANGE, finish()], { model });

    expect((await app.events(waiting, "model.failed")).map(({ cause }) => cause)).toEqual(["rate_limit", "transient"]);
    expect(waiting.files.map(({ path }) => path)).toEqual(["notes.txt"]);
    expect(waiting.usage.complete).toBe(false);
  });
});

describe.each(["anthropic:claude-sonnet-4-5", "openai:gpt-5", "google:gemini-2.5-pro"])("%s", (model) => {
  test("stops at once on a wrong key, without showing it, and goes on with the right one", async () => {
    const provider = model.split(":")[0];
    await app.api.settings.saveKey.mutate({ provider, key: "sk-wrong-0123456789" });

    const blocked = await app.run([plan("notes.txt"), CHANGE, finish()], { model });

    expect(blocked.stop).toEqual({
      reason: "provider",
      message: expect.stringMatching(/^[^\n]*key[^\n]*Settings[^\n]*$/),
    });
    expect(JSON.stringify(await app.events(blocked))).not.toContain("sk-wrong-0123456789");
    await app.api.settings.saveKey.mutate({ provider, key: MODEL_KEY });
    expect((await app.resume(blocked)).checkpoint.kind).toBe("merge");
  });
});

test("each route can have its own provider, and an unknown model is unpriced", async () => {
  const routes = { plan: "anthropic:claude-sonnet-4-5" };

  const { spending, usage } = await app.run([plan("notes.txt"), CHANGE, finish()], { routes });

  expect(spending).toMatchObject([
    { route: "plan", model: routes.plan, costUsd: expect.closeTo(0.0045, 9) },
    { route: "generate", model: "compatible:scripted", costUsd: null },
  ]);
  expect(usage.costUsd).toBeNull();
});

test("no key is anywhere in the data folder but its own file", () => {
  const files = readdirSync(app.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const holders = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(MODEL_KEY));

  expect(holders.map(({ name }) => name)).toEqual(["keys.json"]);
});
