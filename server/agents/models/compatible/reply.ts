import { InvalidResponseDataError, type LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { z } from "zod";
import { callInput } from "../../../core/model/conversation";
import type { Kept } from "./request";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

const Detail = z
  .object({
    type: z.string(),
    text: z.string().nullish(),
    signature: z.string().nullish(),
    format: z.string().nullish(),
  })
  .catchall(z.json());
type Detail = z.infer<typeof Detail>;

/** What the SDK passes over. */
const Chunk = z.object({
  done: z.unknown().optional(),
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: z
          .object({
            reasoning: z.string().nullish(),
            reasoning_content: z.string().nullish(),
            reasoning_details: z.array(Detail).nullish(),
          })
          .nullish(),
      }),
    )
    .optional(),
  usage: z.object({}).nullish(),
});

const Counts = z.object({
  total_tokens: z.number().nullish(),
  prompt_tokens_details: z.object({ cache_write_tokens: z.number().nullish() }).nullish(),
});

const OTHER_WORDS_FOR_STOP = /^(|eos|eos_token|end|end_turn|stop|stop_sequence|tool_calls?|tool_use)$/i;
const OTHER_WORDS_FOR_LENGTH = /^(max_tokens|max_length|model_length)$/i;

/** The SDK swallows `[DONE]`, which is all that tells some servers' whole replies from cut ones. So a chunk follows it. */
export function markingTheEnd(send: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await send(input, init);
    if (!response.ok || !response.body) return response;
    let tail = "";
    const marker = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, stream) {
        tail = (tail + Buffer.from(bytes.subarray(-64)).toString("latin1")).slice(-64);
        stream.enqueue(bytes);
      },
      flush(stream) {
        if (/\ndata: ?\[DONE\]\s*$/.test(tail)) stream.enqueue(Buffer.from('\n\ndata: {"choices":[],"done":true}\n\n'));
      },
    });
    return new Response(response.body.pipeThrough(marker), { headers: [...response.headers] });
  };
}

/** The stream, with what the server needs back in its reasoning, and with an ending even if the server names none. */
export async function* completed(
  stream: AsyncIterable<LanguageModelV3StreamPart>,
  limit = Infinity,
): AsyncIterable<LanguageModelV3StreamPart> {
  const details: Detail[] = [];
  let field: Kept["field"];
  let isOver = false;
  let hasBrokenCall = false;
  for await (const part of stream) {
    if (part.type === "raw") {
      const chunk = Chunk.safeParse(part.rawValue).data ?? {};
      // The SDK would drop OpenRouter's account of the cause.
      if (chunk.error) yield { type: "error", error: chunk.error };
      const delta = chunk.choices?.[0]?.delta;
      field ??= delta?.reasoning_content ? "reasoning_content" : delta?.reasoning ? "reasoning" : undefined;
      for (const detail of delta?.reasoning_details ?? []) addDetail(details, detail);
      // The count of tokens on its own is the last chunk of all.
      isOver = chunk.done === true || Boolean(chunk.usage && chunk.choices?.length === 0);
    } else if (part.type === "finish") {
      const kept = details.filter(canGoBack);
      const compatible = details.length > 0 ? { details: kept } : { field };
      if (field ?? kept[0]) yield { type: "reasoning-end", id: "reasoning-0", providerMetadata: { compatible } };
      const usage = wholeUsage(part.usage);
      const isCut = hasBrokenCall || (usage.outputTokens.total ?? 0) >= limit;
      yield { ...part, usage, finishReason: ending(part.finishReason, isOver, isCut) };
    } else if (part.type !== "error" || !lacksFinishReason(part.error)) {
      if (part.type === "tool-call") hasBrokenCall ||= callInput(part) === undefined;
      yield part;
    }
  }
}

const lacksFinishReason = (error: unknown): boolean =>
  InvalidResponseDataError.isInstance(error) && error.message.includes("without a finish reason");

function ending(given: Finish["finishReason"], isOver: boolean, isCut: boolean): Finish["finishReason"] {
  const { unified, raw = "" } = given;
  if (unified !== "other" && unified !== "error") return given;
  if (OTHER_WORDS_FOR_LENGTH.test(raw)) return { unified: "length", raw };
  if (!OTHER_WORDS_FOR_STOP.test(raw)) return given;
  return raw || isOver ? { unified: isCut ? "length" : "stop", raw } : { unified: "other", raw: undefined };
}

/** A thought comes in pieces, the last with its signature, and must go back as one. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  if (piece.type !== "reasoning.text" || last?.type !== piece.type || (last.signature && piece.text)) {
    details.push(piece);
    return;
  }
  last.text = (last.text ?? "") + (piece.text ?? "");
  if (piece.signature) last.signature = piece.signature;
}

/** Claude and Gemini refuse a thought of theirs that has no signature. */
const canGoBack = ({ type, format, signature }: Detail): boolean =>
  type !== "reasoning.text" || Boolean(signature) || !/^(anthropic|google)-/.test(format ?? "");

function wholeUsage(usage: Finish["usage"]): Finish["usage"] {
  const { inputTokens, outputTokens, raw } = usage;
  const counts = Counts.safeParse(raw).data;
  // Gemini and Grok count their thinking in the total alone.
  const output = Math.max(outputTokens.total ?? 0, (counts?.total_tokens ?? 0) - (inputTokens.total ?? 0));
  // A gateway may count the same tokens as written to the cache and as read from it.
  const cacheWrite = Math.min(counts?.prompt_tokens_details?.cache_write_tokens ?? 0, inputTokens.noCache ?? 0);
  return {
    inputTokens: { ...inputTokens, cacheWrite },
    outputTokens: { ...outputTokens, total: output },
  };
}
