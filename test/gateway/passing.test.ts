import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { listen } from "../support/listen";
import { MODEL_KEY } from "../support/model-server";
import { gatewayTo, REQUESTS } from "./agent";

// This provider keeps each request whole, and answers with whatever the test has set.
let provider, received, answer;
beforeAll(async () => {
  const server = createServer(async (request, response) => {
    received.push({ url: request.url, headers: request.headers, body: await json(request) });
    response.writeHead(answer.status ?? 200, answer.headers ?? { "content-type": "application/json" }).end(answer.text);
  });
  provider = await listen(server);
});
afterAll(() => provider.close());
beforeEach(() => {
  received = [];
  answer = { text: "{}" };
});

const open = (name) => gatewayTo(provider.url, name);
const usage = { inputTokens: 100, cachedInputTokens: 60, cacheWriteTokens: 30, outputTokens: 20, reasoningTokens: 5 };
const details = { cached_tokens: 60, cache_write_tokens: 30 };
const cache = { cache_read_input_tokens: 60, cache_creation_input_tokens: 30 };

test.each([
  [
    "anthropic",
    "/v1/messages?beta=true",
    {
      type: "message",
      usage: {
        ...cache,
        input_tokens: 4,
        output_tokens: 12,
        output_tokens_details: { thinking_tokens: 5 },
        iterations: [
          { type: "compaction", input_tokens: 6, output_tokens: 8 },
          { type: "message", input_tokens: 4, output_tokens: 12, ...cache },
        ],
      },
    },
  ],
  [
    "openai",
    "/v1/responses",
    {
      status: "incomplete",
      error: null,
      usage: {
        input_tokens: 100,
        input_tokens_details: details,
        output_tokens: 20,
        output_tokens_details: { reasoning_tokens: 5 },
      },
    },
  ],
  [
    "compatible",
    "/v1/chat/completions",
    {
      choices: [{ finish_reason: "stop" }],
      usage: {
        prompt_tokens: 100,
        prompt_tokens_details: details,
        completion_tokens: 15,
        completion_tokens_details: { reasoning_tokens: 5 },
        total_tokens: 120,
      },
    },
  ],
  [
    "google",
    "/v1beta/models/other:generateContent",
    {
      candidates: [{ finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: 100,
        cachedContentTokenCount: 60,
        candidatesTokenCount: 15,
        thoughtsTokenCount: 5,
      },
    },
  ],
])("%s: a reply that is not streamed is counted, and the key takes the token's place", async (name, path, reply) => {
  const { gateway, ask, settled } = await open(name);
  answer.text = JSON.stringify(reply);
  const headers = { "openai-project": "another", "x-goog-user-project": "another", "anthropic-beta": "thinking" };

  expect(await ask({ stream: false }, { path, headers })).toMatchObject({ status: 200, text: answer.text });

  expect(settled).toEqual([{ usage: { ...usage, cacheWriteTokens: name === "google" ? 0 : 30 }, failure: null }]);
  const [sent] = received;
  expect(sent.url).toBe(path.replace("other", "chosen"));
  expect(sent.headers[REQUESTS[name].key]).toContain(MODEL_KEY);
  expect(sent.headers["anthropic-beta"]).toBe(name === "anthropic" ? "thinking" : undefined);
  expect(JSON.stringify(sent)).not.toMatch(new RegExp(`other|${gateway.token}`));
});

test.each([
  ["anthropic", "/v1/messages/count_tokens"],
  ["google", "/v1beta/models/other:countTokens"],
])("%s: counting tokens is free", async (name, path) => {
  const { ask, admitted, settled } = await open(name);
  answer.text = '{"tokens":3}';

  expect(await ask({}, { path })).toMatchObject({ status: 200, text: answer.text });
  expect([received.length, admitted, settled]).toEqual([1, [], []]);
});

const own = { type: "function", name: "read" };
const cached = (control) => [{ type: "text", text: "Rules", cache_control: { type: "ephemeral", ...control } }];

test.each([
  [
    "anthropic",
    {
      tools: [{ name: "read" }, { type: "web_search_20250305" }, { type: "code_execution_20250825" }],
      system: cached({ ttl: "1h" }),
      mcp_servers: [{ name: "remote" }],
      speed: "fast",
      inference_geo: "us",
      fallbacks: [{ model: "dearer" }],
    },
    { model: "chosen", tools: [{ name: "read" }], system: cached() },
  ],
  [
    "openai",
    {
      tools: [
        { type: "namespace", tools: [own, { type: "mcp" }] },
        { type: "web_search" },
        { type: "shell", environment: { type: "container_auto" } },
      ],
      input: [{ type: "additional_tools", tools: [own, { type: "code_interpreter" }] }],
      store: true,
      service_tier: "priority",
    },
    {
      model: "chosen",
      tools: [{ type: "namespace", tools: [own] }],
      input: [{ type: "additional_tools", tools: [own] }],
      store: false,
    },
  ],
  [
    "compatible",
    {
      tools: [own, { type: "browser_search" }],
      stream_options: { include_usage: false },
      web_search_options: {},
      plugins: [{ id: "web" }],
      models: ["dearer"],
    },
    { model: "chosen", tools: [own], stream_options: { include_usage: true } },
  ],
  [
    "google",
    { tools: [{ functionDeclarations: [], urlContext: {} }, { google_search: {} }], serviceTier: "priority" },
    { tools: [{ functionDeclarations: [] }] },
  ],
])("%s: what would cost more or reach the web is taken out", async (name, fields, kept) => {
  await (await open(name)).ask(fields);

  expect(received.map(({ body }) => body)).toEqual([{ ...REQUESTS[name].body, ...kept }]);
});

const url = "https://example.invalid/a.png";
const saying = (part, list = "messages") => ({ [list]: [{ role: "user", content: [part] }] });
const linked = { type: "image", source: { type: "url", url } };
const withPart = (part) => ({ contents: [{ parts: [part] }] });

test.each([
  ["anthropic", saying({ type: "tool_result", content: [linked] }), "content[0].content[0].source.type: an image"],
  ["anthropic", saying({ type: "document", source: { type: "content", content: [linked] } }), "in the request itself"],
  [
    "anthropic",
    saying({ type: "tool_addition", tool: { type: "tool_definition", definition: { type: "web_fetch_20250910" } } }),
    "tool.definition.type",
  ],
  ["anthropic", { tools: [{ type: "web_search_20250305" }] }, "such as web search"],
  ["openai", { background: true }, "can't be counted"],
  ["openai", { previous_response_id: "resp_1" }, "send the whole conversation"],
  ["openai", { input: [{ id: "msg_1" }] }, "send the whole conversation"],
  ["openai", saying({ type: "input_image", image_url: url }, "input"), "in the request itself"],
  ["openai", { input: [{ type: "function_call_output", output: [{ file_url: url }] }] }, "in the request itself"],
  ["compatible", saying({ type: "image_url", image_url: { url } }), "in the request itself"],
  ["compatible", saying({ type: "image_url", image_url: url }), "a data URL"],
  ["compatible", saying({ type: "video_url", video_url: { url } }), "not passed on"],
  ["compatible", { stream: "yes" }, "refuses stream"],
  ["google", withPart({ fileData: { fileUri: url } }), "in the request itself"],
  ["google", withPart({ functionResponse: { parts: [{ file_data: { file_uri: url } }] } }), "file_data"],
  ["google", { cachedContent: "cachedContents/1" }, "send the whole conversation"],
])("%s refuses %j", async (name, fields, why) => {
  const { ask, admitted } = await open(name);

  expect(await ask(fields)).toMatchObject({ status: 400, text: expect.stringContaining(why) });
  expect([received, admitted]).toEqual([[], []]);
});

test.each([
  ["another key", { token: MODEL_KEY }, 401, "only the key that"],
  ["files", { path: "/v1/files" }, 404, "not POST /v1/files"],
  ["batches", { path: "/v1/messages/batches" }, 404, "not POST"],
  ["a path with dots", { path: "/v1/files/../messages" }, 404, "not POST"],
  ["another provider's path", { path: "/v1/responses" }, 404, "not POST"],
  ["another method", { method: "PUT" }, 404, "not PUT"],
  ["an upgrade", { headers: { connection: "upgrade", upgrade: "websocket" } }, 404, "not an upgrade"],
  ["what is not JSON", { raw: "{" }, 400, "only JSON"],
  ["a huge body", { raw: () => Buffer.alloc(33 * 1024 ** 2) }, 413, "at most 32 MB"],
])("it refuses %s", async (_what, options, status, why) => {
  const { ask, admitted } = await open("anthropic");
  const raw = typeof options.raw === "function" ? options.raw() : options.raw;

  expect(await ask({}, { ...options, raw })).toMatchObject({ status, text: expect.stringContaining(why) });
  expect([received, admitted]).toEqual([[], []]);
});

test("a redirect is neither followed nor passed back", async () => {
  const { ask, settled } = await open("openai");
  answer = { status: 307, headers: { location: `${provider.url}/elsewhere` } };

  const reply = await ask();

  expect(reply).toMatchObject({ status: 400, text: expect.stringContaining("a redirect") });
  expect([reply.headers.location, received.length]).toEqual([undefined, 1]);
  expect(settled).toMatchObject([{ failure: { cause: "fatal" } }]);
});

const error = { message: `No room for ${MODEL_KEY}` };

test.each([
  ["anthropic", { type: "error", error: { type: "overloaded_error", ...error } }],
  ["openai", { type: "error", ...error }],
  ["openai", { type: "response.failed", response: { error } }],
  ["compatible", { error }],
  ["google", { error: { code: 503, ...error } }],
])("%s: an error in the stream is a failure, and loses the key", async (name, event) => {
  const { ask, settled } = await open(name);
  answer = { headers: { "content-type": "text/event-stream" }, text: `data: ${JSON.stringify(event)}\r\n\r\n` };

  expect((await ask()).text).toBe(`data: ${JSON.stringify(event).replace(MODEL_KEY, "[key]")}\n\n`);
  const message = expect.stringContaining("No room for [key]");
  expect(settled).toMatchObject([{ usage: null, failure: { cause: "transient", message, partial: true } }]);
});
