import { describe, expect, test } from "vitest";
import { callChunk, called, chunk, result, startProvider, user } from "./provider";

const END = [chunk({}, "tool_calls"), "[DONE]"];
const USAGE = { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } };

/** The second request of a conversation whose first reply is these frames. */
async function secondTurn(id, frames) {
  const provider = await startProvider({ answer: () => ({ frames: [...frames, ...END] }) });
  const { parts } = await provider.ask(`compatible:${id}`);
  await provider.ask(`compatible:${id}`, { messages: [user("Go."), { role: "assistant", parts }, result("c1")] });
  return provider.chats[1].messages;
}

const CALL = { id: "c1", type: "function", function: { name: "read_file", arguments: '{"path":"a"}' } };
const REPLY = { role: "assistant", content: null, tool_calls: [CALL] };

describe("a second turn", () => {
  test.each([
    ["Groq and Cerebras", "reasoning"],
    ["DeepSeek and llama.cpp", "reasoning_content"],
  ])("gives %s their reasoning back as %s", async (_, field) => {
    const messages = await secondTurn("m", [chunk({ [field]: "Let me " }), chunk({ [field]: "see." }), callChunk()]);

    expect(messages[2]).toEqual({ ...REPLY, [field]: "Let me see." });
  });

  test("has no field for thoughts that came in the text", async () => {
    expect((await secondTurn("m", [chunk({ content: "<think>Hm.</think>" }), callChunk()]))[2]).toEqual(REPLY);
  });

  test("gives Gemini its signature back", async () => {
    const extra_content = { google: { thought_signature: "signed" } };

    const messages = await secondTurn("gemini-3.8-flash", [callChunk({ index: undefined, extra_content })]);

    expect(messages[2].tool_calls).toEqual([{ ...CALL, extra_content }]);
  });

  test("gives OpenRouter its details whole, and asks it to cache Claude", async () => {
    const thought = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
    const hidden = { type: "reasoning.encrypted", data: "opaque", id: "c1" };
    const cached = (text) => [{ type: "text", text, cache_control: { type: "ephemeral" } }];

    const messages = await secondTurn("anthropic/claude-sonnet-5.5", [
      ...["Let me ", "see."].map((text) => chunk({ reasoning: text, reasoning_details: [{ ...thought, text }] })),
      chunk({ reasoning_details: [{ ...thought, signature: "signed" }] }),
      callChunk(),
      chunk({ reasoning_details: [hidden, { ...thought, text: "Never signed." }] }),
    ]);

    expect(messages).toEqual([
      { role: "system", content: cached("Be brief.") },
      { role: "user", content: cached("Go.") },
      { ...REPLY, reasoning_details: [{ ...thought, text: "Let me see.", signature: "signed" }, hidden] },
      { role: "tool", tool_call_id: "c1", content: cached("one") },
    ]);
  });

  test("gives OpenRouter details that came with no readable reasoning", async () => {
    const reasoning_details = [{ type: "reasoning.encrypted", data: "opaque" }];

    const messages = await secondTurn("google/gemini-3.8-flash", [callChunk(), chunk({ reasoning_details })]);

    expect(messages[2]).toEqual({ ...REPLY, reasoning_details });
  });
});

describe("a server that refuses the form of a request", () => {
  const thought = { type: "reasoning", text: "Hm.", providerOptions: { compatible: { field: "reasoning_content" } } };
  const messages = [
    user("Go."),
    { role: "assistant", parts: [thought, ...called("a").parts] },
    result("a"),
    called("b"),
    result("b"),
    user("A note."),
  ];
  const env = { HOLDPOINT_EFFORT: "high", HOLDPOINT_MODEL_CONTEXT: "128000" };

  test.each([
    ["'messages.2' : property 'reasoning_content' is unsupported", ({ messages }) => !messages[2].reasoning_content],
    ["`reasoning_effort` is not supported with this model", (body) => !body.reasoning_effort],
    ["Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", (body) => !body.max_tokens],
    ["stream_options: Extra inputs are not permitted", (body) => !body.stream_options],
    ["Missing `reasoning_content` field in the assistant message", ({ messages }) => messages[4].reasoning_content],
    ["Function call is missing a thought_signature", ({ messages }) => messages[4].tool_calls[0].extra_content],
    ["Unexpected role 'user' after role 'tool'", ({ messages }) => messages.at(-2).role === "assistant"],
    ["Tool call IDs should be alphanumeric strings with length 9!", ({ messages }) => messages[3].tool_call_id[8]],
  ])("with %j gets it another way from then on", async (message, accepts) => {
    const provider = await startProvider({
      answer: (body) => (accepts(body) ? undefined : { status: 400, body: { error: { message } } }),
    });
    const ask = async () => (await provider.ask("compatible:m", { messages, env })).type;

    expect([await ask(), await ask(), provider.chats.length]).toEqual(["model.replied", "model.replied", 3]);
  });

  test("whatever its form is not asked for ever", async () => {
    const provider = await startProvider({
      answer: () => ({ status: 400, body: { message: "roles must alternate" } }),
    });

    expect([(await provider.ask("compatible:m")).cause, provider.chats.length]).toEqual(["fatal", 2]);
  });
});

describe("a reply with no usual finish reason", () => {
  const outcome = async (frames) => (await startProvider({ answer: () => ({ frames }) })).ask("compatible:m");

  test.each([[[USAGE, "[DONE]"]], [["[DONE]"]], [[USAGE]], [[chunk({}, ""), "[DONE]"]], [[chunk({}, "eos")]]])(
    "is whole if it ends with %j",
    async (end) => {
      expect(await outcome([callChunk(), ...end])).toMatchObject({ truncated: false, parts: [{ name: "read_file" }] });
    },
  );

  test.each([[[]], [[{ ...chunk({ content: "[DONE]" }), usage: USAGE.usage }]], [[chunk({}, "abort"), "[DONE]"]]])(
    "was broken off if it ends with %j",
    async (end) => {
      expect(await outcome([callChunk(), ...end])).toMatchObject({ cause: "transient", partial: true });
    },
  );

  test("was cut short if its call is", async () => {
    expect(await outcome([callChunk({}, '{"path":"a'), USAGE, "[DONE]"])).toMatchObject({ truncated: true });
  });
});

test("thinking that is only in the total, and writes to the cache, are counted", async () => {
  const details = { cached_tokens: 20, cache_write_tokens: 70 };
  const usage = { ...USAGE.usage, total_tokens: 500, prompt_tokens_details: details };
  const provider = await startProvider({ answer: () => ({ frames: [callChunk(), END[0], { choices: [], usage }] }) });

  expect((await provider.ask("compatible:m")).usage).toMatchObject({
    inputTokens: 100,
    cachedInputTokens: 20,
    cacheWriteTokens: 70,
    outputTokens: 400,
  });
});
