import { describe, expect, test } from "vitest";
import { resolveModel } from "../../server/config/model-connection";
import { replaceSaved } from "../../server/config/stored-settings";
import { called, result, startProvider, user } from "./provider";

const MODELS = ["anthropic:claude-sonnet-5-5", "openai:gpt-6.1-sol", "google:gemini-3.8-flash", "compatible:local"];

async function sent(model, request, routes) {
  const provider = await startProvider({ routes });
  expect(await provider.ask(model, request)).toMatchObject({ type: "model.replied" });
  return provider.chats[0];
}

const limitIn = (body) => body.max_tokens ?? body.max_output_tokens ?? body.generationConfig?.maxOutputTokens;

describe("effort", () => {
  const ADAPTIVE = { type: "adaptive", display: "summarized" };
  const effortIn = ({ thinking, output_config, reasoning, reasoning_effort, generationConfig }) => ({
    ...{ thinking, reasoning, reasoning_effort },
    ...output_config,
    ...generationConfig?.thinkingConfig,
  });

  test.each([
    ["anthropic:claude-sonnet-5-5", "", { thinking: ADAPTIVE }],
    ["anthropic:claude-opus-5-6", "minimal", { thinking: ADAPTIVE, effort: "low" }],
    ["anthropic:claude-opus-5-5", "max", { thinking: ADAPTIVE, effort: "max" }],
    ["anthropic:claude-sonnet-4-6", "xhigh", { thinking: ADAPTIVE, effort: "high" }],
    ["anthropic:claude-haiku-4-5", "", {}],
    ["anthropic:claude-haiku-4-5", "medium", { thinking: { type: "enabled", budget_tokens: 8192 } }],
    ["anthropic:claude-3-haiku-20240307", "high", {}],
    ["openai:gpt-6.1-sol", "", {}],
    ["openai:gpt-6.1-sol", "minimal", { reasoning: { effort: "low" } }],
    ["openai:gpt-6.1-sol", "max", { reasoning: { effort: "max" } }],
    ["openai:gpt-5.2", "max", { reasoning: { effort: "xhigh" } }],
    ["openai:gpt-5", "minimal", { reasoning: { effort: "minimal" } }],
    ["openai:gpt-4.1", "high", {}],
    ["google:gemini-3.8-flash", "", { includeThoughts: true }],
    ["google:gemini-3.8-flash", "minimal", { includeThoughts: true, thinkingLevel: "low" }],
    ["google:gemini-3.1-pro-preview", "max", { includeThoughts: true, thinkingLevel: "high" }],
    ["google:gemini-2.5-flash", "max", { includeThoughts: true, thinkingBudget: 24_576 }],
    ["google:gemini-2.0-flash", "high", {}],
    ["compatible:local", "", {}],
    ["compatible:local", "max", { reasoning_effort: "high" }],
    ["compatible:anthropic/claude-opus-5.5", "max", { reasoning_effort: "max" }],
  ])("%s at %j", async (model, effort, expected) => {
    expect(effortIn(await sent(model, { env: { HOLDPOINT_EFFORT: effort } }))).toEqual(expected);
  });

  test("a task's wins over the variable, and that over Settings", () => {
    const home = "/nonexistent/effort";
    const task = { model: "compatible:m", routes: {} };
    const effort = (variable, own) =>
      resolveModel(home, { HOLDPOINT_EFFORT: variable }, "generate", { ...task, effort: own }).effort;
    replaceSaved(home, { settings: { effort: "low", compatibleUrl: "http://localhost/v1" }, keys: {} });

    expect([effort(), effort("high"), effort("high", "max")]).toEqual(["low", "high", "max"]);
    expect(() => effort("lots")).toThrow(/HOLDPOINT_EFFORT.*minimal, low/);
    replaceSaved(home, null);
  });
});

test.each([
  ["anthropic:claude-sonnet-5-5", 1000, {}, 64_000],
  ["anthropic:claude-sonnet-5-5", 1000, { HOLDPOINT_EFFORT: "max" }, 128_000],
  ["anthropic:claude-haiku-4-5", 180_000, {}, 18_000],
  ["anthropic:claude-haiku-4-5", 180_000, { HOLDPOINT_EFFORT: "high" }, 18_000],
  ["openai:gpt-6.1-sol", 1000, {}, 32_000],
  ["openai:gpt-4o", 1000, {}, 16_384],
  ["google:gemini-4-argon", 1000, {}, 32_768],
  ["compatible:local", 1000, {}, undefined],
  ["compatible:local", 6192, { HOLDPOINT_MODEL_CONTEXT: "8192" }, 1800],
])("the reply of %s to %i tokens is limited to what fits (%#)", async (model, promptTokens, env, limit) => {
  expect(limitIn(await sent(model, { promptTokens, env }))).toBe(limit);
});

describe("images", () => {
  const bytes = Buffer.from("not really a picture");
  const data = bytes.toString("base64");
  const request = {
    messages: [user("First."), user("Look.", [{ name: "shot.png", mediaType: "image/png", blob: "b" }])],
    images: new Map([["b", bytes]]),
  };

  test.each([
    [MODELS[0], { type: "image", source: { type: "base64", media_type: "image/png", data } }],
    [MODELS[1], { type: "input_image", image_url: `data:image/png;base64,${data}` }],
    [MODELS[2], { inlineData: { mimeType: "image/png", data } }],
    [MODELS[3], { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }],
  ])("go to %s", async (model, part) => {
    const { messages, input, contents } = await sent(model, request);
    const last = (messages ?? input ?? contents).at(-1);

    expect((last.content ?? last.parts).at(-1)).toMatchObject(part);
  });

  test("are a line of text for a model that can't see", async () => {
    const blind = { "/props": { default_generation_settings: { n_ctx: 8192 }, modalities: { vision: false } } };

    expect((await sent(MODELS[3], request, blind)).messages.slice(1)).toEqual([
      { role: "user", content: "First.\n\nLook.\n\n[The image shot.png can't be shown to you.]" },
    ]);
  });

  test.each([
    [500, "image input is not supported - hint: you may need to provide the mmproj"],
    [404, "No endpoints found that support image input"],
    [400, "messages[1].content must be a string"],
  ])("that are refused with %i stop the run at once", async (status, message) => {
    const provider = await startProvider({ answer: () => ({ status, body: { error: { message } } }) });

    expect(await provider.ask(MODELS[3], request)).toMatchObject({
      cause: "fatal",
      message: expect.stringContaining(`can't take the attached images (${message})`),
    });
  });
});

describe("another model's history", () => {
  const long = `call_${"x".repeat(80)}`;
  const messages = [
    user("Go."),
    called("functions.read_file:0", long),
    result("functions.read_file:0", "first"),
    result(long, "second"),
    user("A note."),
    { role: "assistant", parts: [] },
    user("Another."),
    called("same", "same"),
    result("same", "third"),
    result("same", "fourth"),
  ];
  const idsIn = (body, key) =>
    [...JSON.stringify(body).matchAll(new RegExp(`"${key}":"(.*?)"`, "g"))].map(([, id]) => id);

  test.each([
    [MODELS[0], "tool_use_id", /^[\w-]{1,64}$/],
    [MODELS[1], 'function_call_output","call_id', /^[\w-]{1,64}$/],
    [MODELS[3], "tool_call_id", /^[\w-]{1,40}$/],
    ["compatible:devstral-2512", "tool_call_id", /^[a-zA-Z\d]{9}$/],
  ])("has ids that %s takes, which stay as it grows", async (model, key, allowed) => {
    const body = await sent(model, { messages });
    const ofResults = idsIn(body, key);

    expect(idsIn(body, '(?:id|function_call","call_id)')).toEqual(ofResults);
    expect(new Set(ofResults.filter((id) => allowed.test(id))).size).toBe(4);
    expect(idsIn(await sent(model, { messages: messages.slice(0, 4) }), key)).toEqual(ofResults.slice(0, 2));
  });

  test("has no empty reply, and no two messages from the user in a row", async () => {
    const roles = async (model) => (await sent(model, { messages })).messages.map(({ role }) => role).join(" ");

    expect(await roles(MODELS[0])).toBe("user assistant user assistant user");
    expect(await roles(MODELS[3])).toBe("system user assistant tool tool user assistant tool tool");
    expect(await roles("compatible:mistral-large-4")).toBe(
      "system user assistant tool tool assistant user assistant tool tool",
    );
  });

  test.each([MODELS[2], "compatible:gemini-3.8-flash"])("has its calls marked as unsigned for %s", async (model) => {
    const body = await sent(model, { messages: [user("Go."), called("a"), result("a")] });

    expect(JSON.stringify(body)).toMatch(/thought_?signature":"skip_thought_signature_validator"/i);
  });
});

test("reasoning whose signature is refused is left out", async () => {
  const refusal = {
    type: "error",
    error: { type: "invalid_request_error", message: "Invalid `signature` in `thinking` block" },
  };
  const provider = await startProvider({
    answer: (body) => (JSON.stringify(body).includes("signed-thought") ? { status: 400, body: refusal } : undefined),
  });
  const { parts } = await provider.ask(MODELS[0]);

  const next = await provider.ask(MODELS[0], { messages: [user("Go."), { role: "assistant", parts }, user("More.")] });

  expect([next.type, provider.chats.length]).toEqual(["model.replied", 3]);
});

test("reasoning streams along with the text", async () => {
  const shown = [];
  await (await startProvider()).ask(MODELS[0], { onText: (text) => shown.push(text) });

  expect(shown).toEqual(["Let me see.", "Let me see.\n\nO", "Let me see.\n\nOK"]);
});
