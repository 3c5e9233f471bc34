import { z } from "zod";
import type { TokenUsage } from "../../core/model/conversation";
import {
  Count,
  NOT_INLINE,
  NOT_STORED,
  ownTools,
  passed,
  refused,
  textOr,
  type Protocol,
  type ReplyReader,
} from "./protocol";

/** Without its `ttl`: the cache that lasts an hour costs more, and is counted with the other. */
const cache_control = z.object({ type: z.string() }).nullish();

const Tool = z.looseObject({
  type: z
    .string()
    .regex(/^(custom|(bash|text_editor|memory)_\d+)$/)
    .nullish(),
  cache_control,
});

const BLOCK_TYPES =
  /^(text|image|document|search_result|(redacted_)?thinking|compaction|tool_(use|result|reference|addition|removal))$/;

const Content: z.ZodType = textOr(z.array(z.lazy(() => Block)));
const Source = z.looseObject({ type: z.enum(["base64", "text", "content"], NOT_INLINE), content: Content.optional() });
const Block = z.looseObject({
  type: z.string().regex(BLOCK_TYPES, "this kind of block is not passed on"),
  content: Content.nullish(),
  source: textOr(Source).optional(),
  // A message can add a tool.
  tool: z.looseObject({ type: z.enum(["tool_reference", "tool_definition"]), definition: Tool.optional() }).optional(),
  cache_control,
});

const Prompt = z.object({
  ...passed("tool_choice", "thinking", "output_config", "output_format", "context_management"),
  system: Content.optional(),
  messages: z.array(z.looseObject({ content: Content })),
  tools: ownTools(Tool).optional(),
  cache_control,
  thread: refused(NOT_STORED),
});
const Request = Prompt.extend({
  ...passed("max_tokens", "temperature", "top_p", "top_k", "stop_sequences", "metadata"),
  stream: z.boolean().optional(),
});

const Counts = z.object({
  input_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  output_tokens: Count,
});
const Usage = Counts.extend({
  output_tokens_details: z.object({ thinking_tokens: Count }).nullish(),
  iterations: z.array(Counts).nullish(),
});
type Usage = Partial<z.infer<typeof Usage>>;

const Event = z.object({
  type: z.string(),
  usage: Usage.nullish(),
  message: z.object({ usage: Usage }).optional().catch(undefined),
  error: z.unknown().optional(),
});

function tokenUsage(usage: Usage): TokenUsage {
  // What a compaction took is only in the list of iterations.
  const total = (name: keyof z.infer<typeof Counts>): number =>
    Math.max(usage[name] ?? 0, usage.iterations?.reduce((sum, counts) => sum + (counts[name] ?? 0), 0) ?? 0);
  const cachedInputTokens = total("cache_read_input_tokens");
  const cacheWriteTokens = total("cache_creation_input_tokens");
  return {
    inputTokens: total("input_tokens") + cachedInputTokens + cacheWriteTokens,
    cachedInputTokens,
    cacheWriteTokens,
    outputTokens: total("output_tokens"),
    reasoningTokens: usage.output_tokens_details?.thinking_tokens,
  };
}

/** A stream counts its input when it starts. Later counts are totals, and may leave out what has not changed. */
function reader(): ReplyReader {
  const usage: Usage = {};
  return (given) => {
    const event = Event.safeParse(given).data;
    if (!event) return {};
    const counted = event.usage ?? event.message?.usage;
    Object.assign(usage, Object.fromEntries(Object.entries(counted ?? {}).filter(([, count]) => count != null)));
    const isLast = event.type === "message_stop" || event.type === "message";
    return { usage: counted && tokenUsage(usage), isWhole: isLast, isLast, error: event.error };
  };
}

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  502: "api_error",
};

export const anthropic: Protocol = {
  endpoint(path, query, model) {
    const beta = query.get("beta") === "true" ? "?beta=true" : "";
    const toModel = (body: object): object => ({ ...body, model });
    if (path === "/v1/messages") return { path: `/messages${beta}`, request: Request.transform(toModel), reader };
    if (path !== "/v1/messages/count_tokens") return undefined;
    return { path: `/messages/count_tokens${beta}`, request: Prompt.transform(toModel), reader: null };
  },
  // A beta only allows fields and tools, and those that cost more or reach out are not passed on.
  headers: ["anthropic-version", "anthropic-beta"],
  errorBody: (status, message) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? "invalid_request_error", message },
  }),
};
