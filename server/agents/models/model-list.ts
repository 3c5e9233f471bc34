import { z } from "zod";
import { Effort } from "../../core/model/conversation";
import type { Capacity } from "./families";
import { lookUp, type Server } from "./http";

/** One model, as its provider describes it. */
export type Described = Partial<Capacity> & { id: string; writes: boolean; owner?: string };

/** Servers differ in what they leave out, and one odd field must not cost the rest. */
const maybe = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);
export const Tokens = maybe(z.int().positive());
const Support = maybe(z.object({ supported: z.boolean() }).transform(({ supported }) => supported));
const Words = maybe(z.array(z.string()));

const AnthropicModel = z
  .object({
    id: z.string(),
    max_input_tokens: Tokens,
    max_tokens: Tokens,
    capabilities: maybe(
      z.object({
        image_input: Support,
        effort: maybe(z.record(z.string(), Support)),
        thinking: maybe(z.object({ types: z.object({ adaptive: Support }) })),
      }),
    ),
  })
  .transform(({ id, max_input_tokens, max_tokens, capabilities: can }): Described => {
    const efforts = Effort.options.filter((level) => can?.effort?.[level]);
    return {
      id,
      writes: true,
      contextTokens: max_input_tokens,
      outputTokens: max_tokens,
      seesImages: can?.image_input,
      ...(can?.thinking?.types.adaptive && { thinking: "adaptive", efforts }),
    };
  });

const GoogleModel = z
  .object({ name: z.string(), inputTokenLimit: Tokens, outputTokenLimit: Tokens, supportedGenerationMethods: Words })
  .transform((model): Described => ({
    id: model.name.replace(/^models\//, ""),
    writes: model.supportedGenerationMethods?.includes("generateContent") ?? true,
    contextTokens: model.inputTokenLimit,
    outputTokens: model.outputTokenLimit,
  }));

/** OpenAI gives only names. The other fields are OpenRouter's, then Groq's, vLLM's and Mistral's. */
const OpenAiModel = z
  .object({
    id: z.string(),
    owned_by: maybe(z.string()),
    context_length: Tokens,
    top_provider: maybe(z.object({ context_length: Tokens, max_completion_tokens: Tokens })),
    architecture: maybe(z.object({ input_modalities: Words })),
    supported_parameters: Words,
    context_window: Tokens,
    max_completion_tokens: Tokens,
    max_model_len: Tokens,
    max_context_length: Tokens,
    capabilities: maybe(z.object({ vision: maybe(z.boolean()) })),
  })
  .transform((model): Described => ({
    id: model.id,
    owner: model.owned_by,
    writes: model.supported_parameters?.includes("tools") ?? true,
    contextTokens:
      model.top_provider?.context_length ??
      model.context_length ??
      model.context_window ??
      model.max_model_len ??
      model.max_context_length,
    outputTokens: model.top_provider?.max_completion_tokens ?? model.max_completion_tokens,
    seesImages: model.architecture?.input_modalities?.includes("image") ?? model.capabilities?.vision,
    ...(model.supported_parameters?.includes("reasoning") === false && { efforts: [] }),
  }));

const MODELS = { anthropic: AnthropicModel, google: GoogleModel, openai: OpenAiModel, compatible: OpenAiModel };
const WHOLE_LIST = { anthropic: "?limit=1000", google: "?pageSize=1000", openai: "", compatible: "" };

const Entries = z.array(z.unknown());
const List = z.union([
  z.object({ data: Entries }).transform(({ data }) => data),
  z.object({ models: Entries }).transform(({ models }) => models),
  Entries,
]);

const modelsAt = ({ url }: Server): string => `${url.replace(/\/+$/, "")}/models`;

/** The provider's own list, or null if it gives none. */
export async function listModels(server: Server, patienceMs?: number): Promise<Described[] | null> {
  const entries = List.safeParse(
    await lookUp(server, modelsAt(server) + WHOLE_LIST[server.provider], { patienceMs }),
  ).data;
  return entries?.flatMap((entry) => MODELS[server.provider].safeParse(entry).data ?? []) ?? null;
}

/** Anthropic and Google describe one model too, and know it by its aliases, which their lists leave out. */
export async function describeModel(server: Server, id: string): Promise<Described | undefined> {
  const address = `${modelsAt(server)}/${encodeURIComponent(id.replace(/^models\//, ""))}`;
  return MODELS[server.provider].safeParse(await lookUp(server, address)).data;
}

/** Lists don't say what a model is for, but its name does. */
const OTHER_WORK =
  /embed|whisper|tts|transcribe|audio|realtime|-live|image|dall-e|sora|moderation|guard|davinci|babbage/;

/** The names of the provider's models that can do an agent's work. */
export async function offeredModels(server: Server): Promise<string[]> {
  const models = (await listModels(server, 10_000)) ?? [];
  return models.filter(({ id, writes }) => writes && !OTHER_WORK.test(id)).map(({ id }) => `${server.provider}:${id}`);
}
