import { expect, test, vi } from "vitest";
import { capacityOf } from "../../server/agents/models/capacity";
import { lookUp } from "../../server/agents/models/http";
import { offeredModels } from "../../server/agents/models/model-list";
import { priceRequest, whyUnpriced } from "../../server/agents/models/pricing";
import { SUGGESTED_MODELS } from "../../server/core/model/model-name";
import { startProvider } from "./provider";

const capacity = async (model, routes, env) => capacityOf((await startProvider({ routes })).connect(model, env));

test.each([
  ["anthropic:claude-sonnet-5-5", 1_000_000, 128_000, true],
  ["anthropic:claude-opus-5-6", 1_000_000, 128_000, true],
  ["anthropic:claude-haiku-4-5-20251001", 200_000, 64_000, true],
  ["anthropic:claude-sonnet-4-20250514", 200_000, 32_000, true],
  // OpenAI's published limits on input.
  ["openai:gpt-5", 272_000, 128_000, true],
  ["openai:gpt-6.2-sol", 922_000, 128_000, true],
  ["openai:o3-mini", 200_000, 100_000, false],
  ["google:gemini-2.5-pro", 1_048_576, 65_536, true],
  ["compatible:claude-sonnet-5-5", null, null, null],
])("%s is known without its provider's help", async (model, contextTokens, outputTokens, seesImages) => {
  expect(await capacity(model)).toMatchObject({ contextTokens, outputTokens, seesImages });
});

const listing = (model) => ({
  "/v1/models": {
    data: [
      { id: "other", max_model_len: 1 },
      { id: "m", ...model },
    ],
  },
});

test.each([
  [
    "anthropic:m",
    {
      "/v1/models/m": {
        id: "m-1",
        max_input_tokens: 50_000,
        max_tokens: 9000,
        capabilities: {
          image_input: { supported: false },
          effort: { supported: true, low: { supported: true }, high: { supported: true }, xhigh: null },
          thinking: { types: { adaptive: { supported: true } } },
        },
      },
    },
    { outputTokens: 9000, seesImages: false, efforts: ["low", "high"], thinking: "adaptive" },
  ],
  [
    "google:gemini-3.8-flash",
    { "/v1beta/models/gemini-3.8-flash": { name: "models/x", inputTokenLimit: 50_000, outputTokenLimit: 9000 } },
    { outputTokens: 9000 },
  ],
  [
    "compatible:m:nitro",
    listing({
      context_length: 90_000,
      top_provider: { context_length: 50_000, max_completion_tokens: null },
      architecture: { input_modalities: ["text"] },
      supported_parameters: ["tools"],
    }),
    { outputTokens: null, seesImages: false, efforts: [] },
  ],
  ["compatible:m", listing({ context_window: 50_000, max_completion_tokens: 9000 }), { outputTokens: 9000 }],
  ["compatible:m", listing({ max_model_len: 50_000, capabilities: ["odd"] }), {}],
  [
    "compatible:m",
    { "/props": { default_generation_settings: { n_ctx: 50_000 }, modalities: { vision: true } } },
    { seesImages: true },
  ],
  [
    "compatible:m",
    { "/api/v0/models": { data: [{ id: "m", type: "llm", max_context_length: 1e6, loaded_context_length: 50_000 }] } },
    { seesImages: false },
  ],
])("%s is as its provider describes it (%#)", async (model, routes, more) => {
  expect(await capacity(model, routes)).toMatchObject({ contextTokens: 50_000, ...more });
});

test("a setting wins", async () => {
  const found = await capacity("compatible:m", listing({ max_model_len: 50_000 }), { HOLDPOINT_MODEL_CONTEXT: "8192" });

  expect(found.contextTokens).toBe(8192);
});

test("a server is asked once, and what it said outlasts its silence", async () => {
  const routes = listing({ max_model_len: 50_000 });
  const provider = await startProvider({ routes });
  const ask = async () => (await capacityOf(provider.connect("compatible:m"))).contextTokens;
  const asked = () => provider.lookups.filter(({ path }) => path === "/v1/models").length;
  expect([await ask(), await ask(), asked()]).toEqual([50_000, 50_000, 1]);

  routes["/v1/models"] = "<html>Down for a moment</html>";
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  expect([await ask(), asked()]).toEqual([50_000, 2]);
  later.mockRestore();
});

test("a server that was loading its model is asked again", async () => {
  const routes = {};
  const provider = await startProvider({ routes, answer: () => ({ status: 503 }) });
  await provider.ask("compatible:m");
  routes["/props"] = { default_generation_settings: { n_ctx: 8192 } };

  expect((await capacityOf(provider.connect("compatible:m"))).contextTokens).toBe(8192);
});

test("a route that hangs gives nothing", async () => {
  const provider = await startProvider({ routes: { "/hang": () => new Promise(() => {}) } });

  expect(await lookUp(provider.connect("compatible:m"), `${provider.url}/hang`, { patienceMs: 20 })).toBeNull();
});

/** It tells a context only for a model that is loaded. */
function ollama(context_length, shown = {}) {
  const models = [];
  return {
    "/api/version": { version: "0.12.0" },
    "/api/ps": { models },
    "/api/show": { capabilities: ["tools", "vision"], model_info: { "qwen3.context_length": 262_144 }, ...shown },
    "/api/generate": ({ model }) => models.push({ name: `${model}:latest`, context_length }) && { done: true },
  };
}

test.each([
  ["it is loaded with", ollama(4096), 4096],
  ["its Modelfile gives", ollama(undefined, { parameters: "top_k     20\nnum_ctx    16384" }), 16_384],
  ["the cloud gives", ollama(undefined, { remote_host: "https://ollama.com" }), 262_144],
])("an Ollama model has the context that %s", async (_, routes, contextTokens) => {
  expect(await capacity("compatible:qwen3", routes)).toMatchObject({ contextTokens, seesImages: true, efforts: [] });
});

test.each([
  [ollama(undefined), "HOLDPOINT_MODEL_CONTEXT"],
  [{ "/v1/models": { data: [{ id: "qwen3:latest", owned_by: "library" }] } }, "HOLDPOINT_MODEL_CONTEXT"],
])("Ollama is sent no prompt until its context is known (%#)", async (routes, words) => {
  const provider = await startProvider({ routes });

  await expect(capacityOf(provider.connect("compatible:qwen3"))).rejects.toThrow(words);
  expect(await provider.ask("compatible:qwen3")).toMatchObject({ cause: "fatal" });
  expect(provider.chats).toEqual([]);
  expect(await provider.ask("compatible:qwen3", { env: { HOLDPOINT_MODEL_CONTEXT: "8192" } })).toHaveProperty("parts");
});

test("a setting can't raise the context that Ollama really has, and one that is too small is refused", async () => {
  const capacityWith = async (real, set) => {
    const provider = await startProvider({ routes: ollama(real) });
    return capacityOf(provider.connect("compatible:qwen3", { HOLDPOINT_MODEL_CONTEXT: set }));
  };

  expect(await capacityWith(8192, "32768")).toMatchObject({ contextTokens: 8192 });
  expect(await capacityWith(32_768, "8192")).toMatchObject({ contextTokens: 8192 });
  await expect(capacityWith(2048, "8192")).rejects.toThrow("only 2,048 tokens");
});

test("each provider's own list is offered, without the models for other work", async () => {
  const provider = await startProvider({
    routes: {
      "/v1/models?limit=1000": { data: [{ id: "claude-next" }] },
      "/v1/models": { data: [{ id: "gpt-next" }, { id: "text-embedding-3-small" }] },
      "/v1beta/models?pageSize=1000": {
        models: [
          { name: "models/gemini-next", supportedGenerationMethods: ["generateContent"] },
          { name: "models/veo", supportedGenerationMethods: ["predictLongRunning"] },
        ],
      },
    },
  });
  const offered = [];
  for (const name of ["anthropic", "openai", "google"])
    offered.push(...(await offeredModels(provider.connect(`${name}:x`))));

  expect(offered).toEqual(["anthropic:claude-next", "openai:gpt-next", "google:gemini-next"]);
  expect(provider.lookups.map(({ headers }) => headers)).toMatchObject([
    { "x-api-key": provider.key, "anthropic-version": "2023-06-01" },
    { authorization: `Bearer ${provider.key}` },
    { "x-goog-api-key": provider.key },
  ]);
});

test("an unpriced model says how to give its price, which then holds for it alone", async () => {
  const { connect } = await startProvider();
  const usage = { inputTokens: 100_000, cachedInputTokens: 50_000, cacheWriteTokens: 0, outputTokens: 10_000 };
  const priced = (model, price) => connect(model, { HOLDPOINT_MODEL_PRICE: price });
  const usd = async (model, price) => (await priceRequest(priced(model, price), usage))?.usd;

  expect(await whyUnpriced(connect("compatible:m"))).toMatch(/compatible:m .*Settings.*HOLDPOINT_MODEL_PRICE/);
  expect(await whyUnpriced(priced("compatible:m", "0"))).toBeNull();
  for (const model of Object.values(SUGGESTED_MODELS)) expect(await whyUnpriced(connect(model))).toBeNull();
  expect(await Promise.all(["", "0", "2,10", "2, 10, 0.2"].map((price) => usd("compatible:m", price)))).toEqual([
    undefined,
    0,
    0.3,
    0.21,
  ]);
  expect(await usd("anthropic:claude-sonnet-4-5", "0")).toBeCloseTo(0.315);
  for (const price of ["3", "free", "-1,2"]) expect(() => priced("compatible:m", price)).toThrow("INPUT,OUTPUT");
});
