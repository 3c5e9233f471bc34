import { z } from "zod";
import { Count, NOT_INLINE, NOT_STORED, ownTools, passed, refused, type Progress, type Protocol } from "./protocol";

// Google also takes each field's name in snake case. A strict object refuses those, where to leave one out would lose words.
const Media = z.strictObject({ ...passed("inlineData"), fileData: refused(NOT_INLINE) });
const Part = Media.extend({
  ...passed("text", "thought", "thoughtSignature", "functionCall", "mediaResolution", "partMetadata"),
  functionResponse: z.object({ ...passed("id", "name", "response"), parts: z.array(Media).optional() }).optional(),
});
const Content = z.object({ ...passed("role"), parts: z.array(Part).optional() });

const Request = z.object({
  ...passed("safetySettings"),
  contents: z.array(Content),
  systemInstruction: Content.optional(),
  tools: ownTools(z.object({ functionDeclarations: z.array(z.unknown()) })).optional(),
  toolConfig: z.object(passed("functionCallingConfig")).optional(),
  generationConfig: z
    .object({
      ...passed("maxOutputTokens", "temperature", "topP", "topK", "seed", "stopSequences", "thinkingConfig"),
      ...passed("presencePenalty", "frequencyPenalty", "mediaResolution"),
      ...passed("responseMimeType", "responseSchema", "responseJsonSchema"),
    })
    .optional(),
  cachedContent: refused(NOT_STORED),
});

const CountRequest = z.object({ contents: z.array(Content).optional(), generateContentRequest: Request.optional() });

const Chunk = z.object({
  candidates: z.array(z.object({ finishReason: z.string().nullish() })).nullish(),
  promptFeedback: z.object({ blockReason: z.string().nullish() }).nullish(),
  usageMetadata: z
    .object({
      promptTokenCount: Count,
      cachedContentTokenCount: Count,
      candidatesTokenCount: Count,
      thoughtsTokenCount: Count,
    })
    .nullish(),
  error: z.unknown().optional(),
});

/** No event is known to be the last: an agent reads on until the stream closes. */
function read(given: unknown): Progress {
  const { candidates, promptFeedback, usageMetadata: usage, error } = Chunk.safeParse(given).data ?? {};
  return {
    usage: usage?.promptTokenCount
      ? {
          inputTokens: usage.promptTokenCount,
          cachedInputTokens: usage.cachedContentTokenCount ?? 0,
          cacheWriteTokens: 0,
          outputTokens: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
          reasoningTokens: usage.thoughtsTokenCount,
        }
      : undefined,
    isWhole: Boolean(candidates?.[0]?.finishReason ?? promptFeedback?.blockReason),
    error,
  };
}

const PATH = /^\/v1beta\/models\/[\w.-]+:(generateContent|streamGenerateContent|countTokens)$/;
const STATUSES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  502: "UNAVAILABLE",
};

export const google: Protocol = {
  endpoint(given, query, id) {
    const method = PATH.exec(given)?.[1];
    if (!method) return undefined;
    const model = id.includes("/") ? id : `models/${id}`;
    const path = `/${model}:${method}${query.get("alt") === "sse" ? "?alt=sse" : ""}`;
    if (method !== "countTokens") return { path, request: Request, reader: () => read };
    const request = CountRequest.transform(({ contents, generateContentRequest: whole }) =>
      whole ? { generateContentRequest: { ...whole, model } } : { contents },
    );
    return { path, request, reader: null };
  },
  headers: [],
  errorBody: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? "INVALID_ARGUMENT" } }),
};
