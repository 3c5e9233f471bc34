import { z } from "zod";
import type { ModelConnection } from "../../config/model-connection";
import { UserFacingError } from "../../core/base/errors";
import { count } from "../../core/base/text";
import { SMALLEST_CONTEXT } from "../../core/run/builtin/context-budget";
import type { Capacity } from "./families";
import { lookUp } from "./http";
import { Tokens, type Described } from "./model-list";

// A local server runs a model with a context of its own choosing, which only its own routes tell.

const LlamaProps = z.object({
  default_generation_settings: z.object({ n_ctx: Tokens }),
  modalities: z.object({ vision: z.boolean() }).optional(),
});
const StudioModels = z.object({
  data: z.array(z.object({ id: z.string(), type: z.string(), loaded_context_length: Tokens })),
});
const OllamaVersion = z.object({ version: z.string() });
const OllamaRunning = z.object({ models: z.array(z.object({ name: z.string(), context_length: Tokens })) });
const OllamaModel = z.object({
  parameters: z.string().optional(),
  capabilities: z.array(z.string()).optional(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
  remote_host: z.string().optional(),
});

const LOADING_MS = 120_000;

/** What llama.cpp, LM Studio or Ollama says of this model. `listing` is the server's list of models. */
export async function askLocalServer(
  connection: ModelConnection,
  listing: Promise<Described[] | null>,
): Promise<Partial<Capacity>> {
  const root = /^(.*)\/v1\/*$/.exec(connection.url)?.[1];
  if (!root) return {};
  const ask = async <T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> =>
    schema.safeParse(await lookUp(connection, root + path)).data;
  const [listed, llama, studio, version, running] = await Promise.all([
    listing,
    ask("/props", LlamaProps),
    ask("/api/v0/models", StudioModels),
    ask("/api/version", OllamaVersion),
    ask("/api/ps", OllamaRunning),
  ]);
  if (llama) return { contextTokens: llama.default_generation_settings.n_ctx, seesImages: llama.modalities?.vision };
  const loaded = studio?.data.find(({ id }) => id === connection.id);
  if (loaded) return { contextTokens: loaded.loaded_context_length, seesImages: loaded.type === "vlm" };

  // Behind a proxy that passes only /v1, Ollama still shows in who is said to own its models.
  const isOllama = version ?? running ?? listed?.some(({ owner }) => owner === "library");
  // A model that is not there is reported when it is asked.
  const isMissing = listed && !listed.some(({ id }) => tagged(id) === tagged(connection.id));
  return isOllama && !isMissing ? askOllama(connection, root) : {};
}

const tagged = (name: string): string => (name.includes(":") ? name : `${name}:latest`).toLowerCase();

async function askOllama(connection: ModelConnection, root: string): Promise<Partial<Capacity>> {
  const { id } = connection;
  const body = { model: id };
  const model = OllamaModel.safeParse(await lookUp(connection, `${root}/api/show`, { body })).data ?? {};
  const traits = {
    seesImages: model.capabilities?.includes("vision"),
    ...(model.capabilities?.includes("thinking") === false && { efforts: [] }),
  };
  const most = Tokens.parse(
    Object.entries(model.model_info ?? {}).find(([name]) => /^\w+\.context_length$/.test(name))?.[1],
  );
  // Its cloud runs a model with the largest context that the model has.
  if (model.remote_host) return { ...traits, contextTokens: most };

  // With no prompt this only loads the model, just as a request would. Another client may have left it with another context.
  await lookUp(connection, `${root}/api/generate`, { body, patienceMs: LOADING_MS });
  const running = OllamaRunning.safeParse(await lookUp(connection, `${root}/api/ps`)).data;
  const configured = Number(/^num_ctx\s+(\d+)/m.exec(model.parameters ?? "")?.[1]);
  const contextTokens =
    running?.models.find(({ name }) => tagged(name) === tagged(id))?.context_length ??
    Math.min(configured, most ?? Infinity);
  if (contextTokens >= SMALLEST_CONTEXT) return { ...traits, contextTokens };
  if (!contextTokens && connection.contextTokens) return traits;
  throw new UserFacingError(
    "environment",
    contextTokens
      ? `Ollama runs ${id} with a context of only ${count(contextTokens, "token")}: start it with OLLAMA_CONTEXT_LENGTH=32768.`
      : `Ollama doesn't say what context it runs ${id} with, and it cuts a longer prompt without a word: ` +
          "give the size (its OLLAMA_CONTEXT_LENGTH) in Settings, or set HOLDPOINT_MODEL_CONTEXT.",
  );
}
