import { z } from "zod";
import {
  Count,
  DataUrl,
  NOT_INLINE,
  NOT_STORED,
  ownTools,
  passed,
  refused,
  textOr,
  type Endpoint,
  type Progress,
} from "./protocol";

const Tools: z.ZodType = ownTools(
  z.union([
    z.looseObject({ type: z.enum(["function", "custom", "local_shell", "apply_patch", "tool_search"]) }),
    z.looseObject({ type: z.literal("shell"), environment: z.looseObject({ type: z.literal("local") }) }),
    z.looseObject({ type: z.literal("namespace"), tools: z.lazy(() => Tools) }),
  ]),
);

const Parts = textOr(
  z.array(z.looseObject({ image_url: DataUrl.nullish(), file_url: refused(NOT_INLINE), file_id: refused(NOT_INLINE) })),
);

const ITEM_TYPES =
  /^((agent_)?message|reasoning|compaction\w*|configuration_update|additional_tools|tool_search_(call|output)|(function|custom_tool|local_shell|shell|apply_patch)_call(_output)?)$/;

const Item = z
  .looseObject({
    type: z.string().regex(ITEM_TYPES, "this kind of item is not passed on").optional(),
    content: Parts.nullish(),
    output: Parts.nullish(),
    // An item can add tools.
    tools: Tools.optional(),
  })
  // An id alone refers to a stored item.
  .refine((item) => item.type !== undefined || "role" in item, NOT_STORED);

const Request = z.object({
  ...passed("tool_choice", "parallel_tool_calls", "text", "include", "truncation", "stream_options"),
  ...passed("max_output_tokens", "temperature", "top_p", "prompt_cache_key"),
  instructions: z.string().nullish(),
  input: textOr(z.array(Item)),
  tools: Tools.nullish(),
  reasoning: z.object(passed("effort", "summary", "context")).nullish(),
  stream: z.boolean().nullish(),
  background: refused("a response in the background can't be counted"),
  previous_response_id: refused(NOT_STORED),
  conversation: refused(NOT_STORED),
  prompt: refused(NOT_STORED),
});

const Response = z.object({
  status: z.string().nullish(),
  error: z.unknown().optional(),
  usage: z
    .object({
      input_tokens: z.number().nonnegative(),
      input_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
      output_tokens: z.number().nonnegative(),
      output_tokens_details: z.object({ reasoning_tokens: Count }).nullish(),
    })
    .nullish()
    .catch(null),
});
/** An event holds the response. Without a stream, the response is all that comes. */
const Event = Response.extend({ type: z.string().optional(), response: Response.optional() });

function read(given: unknown): Progress {
  const event = Event.safeParse(given).data;
  if (!event) return {};
  if (event.type === "error") return { error: event.error ?? given };
  const { usage, error, status } = event.response ?? event;
  const ending = event.type?.replace("response.", "") ?? status;
  const isLast = ending === "completed" || ending === "incomplete";
  return {
    usage: usage
      ? {
          inputTokens: usage.input_tokens,
          cachedInputTokens: usage.input_tokens_details?.cached_tokens ?? 0,
          cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
          outputTokens: usage.output_tokens,
          reasoningTokens: usage.output_tokens_details?.reasoning_tokens,
        }
      : undefined,
    isWhole: isLast,
    isLast,
    error: error ?? (ending === "failed" ? { message: "the response failed" } : undefined),
  };
}

export function responses(model: string): Endpoint {
  const request = Request.transform((body) => ({ ...body, model, store: false }));
  return { path: "/responses", request, reader: () => read };
}
