import { once } from "node:events";
import { existsSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { held, MODEL_KEY, startModelServer } from "../support/model-server";
import { gatewayTo, readUntil, REQUESTS } from "./agent";

let model;
beforeAll(async () => (model = await startModelServer()));
afterAll(() => model.close());

/** The frame that follows the first half of the text. */
const MIDWAY = { anthropic: 7, openai: 5, compatible: 2, google: 1 };
const text = "first,second";
const never = new Promise(() => {});

describe.each(Object.keys(REQUESTS))("%s", (provider) => {
  const paused = (until) => ({ text, pause: { atFrame: MIDWAY[provider], until } });

  test("a reply streams as it comes, and is counted before its end is seen", async () => {
    const { begin, admitted, settled } = await gatewayTo(model.url, provider);
    let release;
    const usage = { input: 900, cached: 600, output: 70, reasoning: 30 };
    model.play({ ...paused(new Promise((resolve) => (release = resolve))), usage });

    const reply = await begin();
    expect(await readUntil(reply, "first,")).not.toContain("second");
    expect(settled).toEqual([]);
    release();
    await Promise.all([readUntil(reply, "second"), once(reply, "end")]);

    expect(admitted).toHaveLength(1);
    const counted = { inputTokens: 900, cachedInputTokens: 600, cacheWriteTokens: 0, outputTokens: 70 };
    const reasoningTokens = provider === "anthropic" ? undefined : 30;
    expect(settled).toEqual([{ usage: { ...counted, reasoningTokens }, failure: null }]);
  });

  test("what the meter refuses is not sent, and is not to be tried again", async () => {
    const { ask, settled } = await gatewayTo(model.url, provider, { admit: () => "The limit is reached." });
    model.play({ text });

    const reply = await ask();

    expect(reply).toMatchObject({ status: 400, headers: { "x-should-retry": "false" } });
    expect(JSON.parse(reply.text).error.message).toBe("The limit is reached.");
    expect([model.requests, settled]).toEqual([[], []]);
  });

  test("a stream that ends early is a failure, to the meter and to the agent", async () => {
    const { ask, settled } = await gatewayTo(model.url, provider);
    model.play({ text, cutAfter: MIDWAY[provider] });

    expect(await ask()).toMatchObject({ isWhole: false, text: expect.stringContaining("first,") });

    const message = expect.stringContaining("the stream ended early");
    expect(settled).toMatchObject([{ failure: { cause: "transient", message, partial: true } }]);
  });

  test("closing midway leaves only the usage that had come", async () => {
    const { gateway, begin, settled } = await gatewayTo(model.url, provider);
    model.play(paused(never));
    await readUntil(await begin(), "first,");

    await gateway.close();

    const usage = provider === "anthropic" ? { inputTokens: 1000 } : null;
    expect(settled).toMatchObject([{ usage, failure: { partial: true } }]);
    expect(existsSync(gateway.socket)).toBe(false);
  });

  test("a reply that the agent hangs up on is counted whole", async () => {
    const { gateway, begin, ask, settled } = await gatewayTo(model.url, provider);
    let release;
    model.play(paused(new Promise((resolve) => (release = resolve))));
    const reply = await begin();
    await readUntil(reply, "first,");

    reply.destroy();
    // By the time that a refusal is back, the gateway has seen the other connection end.
    await ask({}, { token: "wrong" });
    release();
    await gateway.idle();

    expect(settled).toMatchObject([{ usage: { inputTokens: 1000, outputTokens: 100 }, failure: null }]);
  });

  test("a provider's error reaches the agent with its wait, and without the key", async () => {
    const { ask, settled } = await gatewayTo(model.url, provider);
    model.play({
      status: 429,
      message: `Slow down, ${MODEL_KEY}`,
      headers: { "retry-after": "7", "x-key": MODEL_KEY },
    });

    const reply = await ask();

    expect(reply).toMatchObject({ status: 429, headers: { "retry-after": "7" } });
    expect(JSON.parse(reply.text).error.message).toBe("Slow down, [key]");
    expect(settled).toMatchObject([
      { usage: null, failure: { cause: "rate_limit", retryAfterMs: 7000, partial: false } },
    ]);
    expect(JSON.stringify([reply, settled])).not.toContain(MODEL_KEY);
  });
});

test("requests take turns, and each waits until the last is settled", async () => {
  const order = [];
  const { gateway, ask } = await gatewayTo(model.url, "compatible", {
    admit: () => void order.push("admit"),
    settle: () => new Promise((resolve) => setTimeout(resolve, 10)).then(() => order.push("settled")),
  });
  model.play({ text }, { text }, { text });

  await Promise.all([ask(), ask(), ask()]);
  await gateway.idle();

  expect(order).toEqual(["admit", "settled", "admit", "settled", "admit", "settled"]);
});

test("closing settles a request that has no answer yet, and never admits those behind it", async () => {
  const { gateway, begin, ask, admitted, settled } = await gatewayTo(model.url, "openai");
  const first = held({ text });
  model.play(first.reply);
  const asked = [begin().catch(() => "cut off")];
  await first.reached;
  asked.push(begin().catch(() => "cut off"));
  // A refusal takes no turn. By the time that it is back, the second request is waiting for its own.
  await ask({}, { token: "wrong" });

  await gateway.close();

  expect(await Promise.all(asked)).toEqual(["cut off", "cut off"]);
  expect(admitted).toHaveLength(1);
  expect(settled).toMatchObject([{ usage: null, failure: { partial: true } }]);
});

test("a provider that drops the connection is a failure that may be tried again", async () => {
  const { ask, settled } = await gatewayTo(model.url, "google");
  model.play({ drop: true });

  expect(await ask()).toMatchObject({ status: 502, text: expect.stringContaining("dropped the connection") });
  expect(settled).toMatchObject([{ usage: null, failure: { cause: "transient", partial: false } }]);
});

test("once a request could not be counted, no more are sent", async () => {
  const settle = () => Promise.reject(new Error("The disk is full"));
  const { gateway, ask } = await gatewayTo(model.url, "anthropic", { settle });
  model.play({ text }, { text });

  expect([(await ask()).status, (await ask()).status]).toEqual([200, 400]);
  expect(model.requests).toHaveLength(1);
  await expect(gateway.idle()).rejects.toThrow("The disk is full");
});

test("the estimate grows with the text, and hardly with an image", async () => {
  const { ask, admitted } = await gatewayTo(model.url, "openai", { admit: () => "No." });

  await ask({ input: "word ".repeat(8000) });
  const image = { type: "input_image", image_url: `data:image/png;base64,${"A".repeat(400_000)}` };
  await ask({ input: [{ role: "user", content: [image] }] });

  expect(admitted.map((tokens) => Math.floor(tokens / 1000))).toEqual([10, 1]);
});
