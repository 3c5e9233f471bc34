import { z } from "zod";
import type { TokenUsage } from "../../core/model/conversation";
import { Count, DataUrl, ownTools, passed, textOr, type Endpoint, type Progress } from "./protocol";

/** Servers add kinds of part, and fields, that name an address. So only these are kept. */
const Part = z.object({
  type: z.enum(["text", "refusal", "thinking", "image_url", "file"], "this kind of part is not passed on"),
  ...passed("text", "refusal", "thinking"),
  image_url: textOr(z.object({ url: DataUrl, ...passed("detail") }))
    .refine((image) => typeof image !== "string", "give an object with a data URL as its url")
    .optional(),
  file: z.object({ file_data: DataUrl, ...passed("filename") }).optional(),
  cache_control: z.object({ type: z.string() }).optional(),
});

const Message = z.object({
  ...passed("role", "name", "tool_calls", "tool_call_id", "refusal", "extra_content"),
  ...passed("reasoning", "reasoning_content", "reasoning_details"),
  content: textOr(z.array(Part)).nullish(),
  cache_control: Part.shape.cache_control,
});

const Request = z.object({
  ...passed("tool_choice", "parallel_tool_calls", "response_format", "stop", "seed", "prompt_cache_key"),
  ...passed("max_tokens", "max_completion_tokens", "temperature", "top_p", "top_k", "frequency_penalty"),
  ...passed("presence_penalty", "reasoning_effort", "reasoning", "thinking", "verbosity"),
  messages: z.array(Message),
  tools: ownTools(z.looseObject({ type: z.enum(["function", "custom"]) })).nullish(),
  stream: z.boolean().nullish(),
});

const Usage = z.object({
  prompt_tokens: z.number().positive(),
  completion_tokens: Count,
  total_tokens: Count,
  prompt_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: Count }).nullish(),
});

const Chunk = z.object({
  choices: z.array(z.object({ finish_reason: z.string().nullish() })).nullish(),
  usage: Usage.nullish().catch(null),
  error: z.unknown().optional(),
});

function tokenUsage(usage: z.infer<typeof Usage>): TokenUsage {
  const { prompt_tokens: inputTokens, prompt_tokens_details: details } = usage;
  const cachedInputTokens = details?.cached_tokens ?? 0;
  return {
    inputTokens,
    cachedInputTokens,
    // A server may count the same tokens as written to the cache and as read from it.
    cacheWriteTokens: Math.max(0, Math.min(details?.cache_write_tokens ?? 0, inputTokens - cachedInputTokens)),
    // Gemini and Grok count their thinking in the total alone.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens,
  };
}

function read(given: unknown): Progress {
  if (given === "[DONE]") return { isWhole: true, isLast: true };
  const { choices, usage, error } = Chunk.safeParse(given).data ?? {};
  const reason = choices?.[0]?.finish_reason;
  return {
    usage: usage ? tokenUsage(usage) : undefined,
    isWhole: Boolean(reason),
    error: error ?? (reason === "error" ? { message: "the reply ended with an error" } : undefined),
  };
}

export function chatCompletions(model: string): Endpoint {
  // A stream has no usage unless it is asked for.
  const request = Request.transform((body) => ({
    ...body,
    model,
    ...(body.stream && { stream_options: { include_usage: true } }),
  }));
  return { path: "/chat/completions", request, reader: () => read };
}
