import type { LanguageModelV3FunctionTool, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { ModelConnection } from "../../config/model-connection";
import { UserFacingError } from "../../core/base/errors";
import { MOST } from "../../core/base/size-limits";
import { imagesIn, unsigned, type Message, type ReplyPart } from "../../core/model/conversation";
import type { EventOf } from "../../core/run/events";
import { capacityOf, doubtCapacity } from "./capacity";
import { describeFailure, refusesImages, stalled, withheld, type ModelFailure } from "./failure";
import type { Capacity } from "./families";
import { priceRequest } from "./pricing";
import type { ProviderClient } from "./provider-client";
import { readError } from "./provider-error";
import { providerClient } from "./providers";
import { ReplyBuilder } from "./reply-builder";
import { replySettings } from "./reply-settings";
import { withTextCalls } from "./text-calls";
import { withToolsAsText } from "./text-tools";
import { wirePrompt } from "./wire-prompt";

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: LanguageModelV3FunctionTool[];
  /** The names that make JSON in the reply's text a call. They include tools that are not on offer now. */
  toolNames?: readonly string[];
  /** The tools are listed only so that the request begins as the earlier ones did. */
  wordsOnly?: boolean;
  /** The bytes of the messages' images, by blob id. */
  images?: ReadonlyMap<string, Uint8Array>;
  /** About how large the request is, so that the reply's limit can be fitted to the context. */
  promptTokens?: number;
  /** The same for requests that share a prefix. */
  cacheKey: string;
  signal: AbortSignal;
  /** Gets the reply's reasoning and text so far. */
  onText?: (text: string) => void;
}

export type ModelReply = EventOf<"model.replied">;

/** A model may think, or read a long prompt, for many minutes. Keep-alives don't count as a sign of life. */
const SILENCE_MS = 15 * 60_000;

/** Gemini, Groq, Ollama and llama.cpp on a call that the model could not form. That is the model's to correct. */
const MALFORMED_CALL = /MALFORMED_FUNCTION_CALL|tool_use_failed|error parsing tool call|Failed to parse tool call/;

/** Signed reasoning is tied to an account as well as to a model, so a change of key or gateway can void it. */
const VOID_SIGNATURE =
  /Invalid .?signature.? in .?thinking|bound to a different conversation|invalid_encrypted_content|Corrupted thought signature/i;

/**
 * One request. A failure is not tried again here: the log counts those, so that they are visible and survive a restart.
 * Only a request that was refused for its form is put another way at once.
 */
export async function askModel(
  connection: ModelConnection,
  request: ModelRequest,
  silenceMs = SILENCE_MS,
): Promise<ModelReply | ModelFailure> {
  const capacity = await capacityOf(connection).catch((error: unknown) => {
    if (error instanceof UserFacingError) return error;
    throw error;
  });
  if (capacity instanceof UserFacingError) {
    return { type: "model.failed", cause: "fatal", message: capacity.message, retryAfterMs: null, partial: false };
  }
  const client = await providerClient(connection, request.cacheKey);
  const reply = new ReplyBuilder(request.onText);
  const silence = new AbortController();
  const watch = setTimeout(() => silence.abort(), silenceMs);
  const signal = AbortSignal.any([request.signal, silence.signal]);
  let partial = false;
  try {
    const stream = await begin(client, connection, capacity, { ...request, signal });
    partial = client.hasAnswered = true;
    for await (const part of stream) {
      reply.add(part);
      if ("delta" in part ? part.delta.trim() : part.type === "reasoning-end") watch.refresh();
      if (reply.characters > MOST.replyCharacters)
        return { type: "model.replied", parts: [], truncated: true, usage: null, cost: null };
    }
    // A stream that ends early but cleanly has no error, and may hold a call that only looks whole.
    const { unified = "other", raw } = reply.finish?.finishReason ?? {};
    if (unified === "content-filter") return withheld(connection, raw);
    if (!["stop", "tool-calls", "length"].includes(unified)) throw new Error(raw ?? "the stream ended early");
  } catch (thrown) {
    request.signal.throwIfAborted();
    if (silence.signal.aborted) return stalled(connection, silenceMs / 60_000, partial);
    const error = readError(thrown);
    if (MALFORMED_CALL.test(error.whole)) return replied(connection, reply, []);
    // A local server answers 503 while it loads its model.
    if (error.status === null || error.status === 503) doubtCapacity(connection);
    const hadImages = Boolean(imagesFor(client, capacity, request).images?.size);
    return describeFailure(error, connection, { partial, hadImages, wasThere: client.hasAnswered ?? false });
  } finally {
    clearTimeout(watch);
  }

  const { unified, raw = "" } = reply.finish?.finishReason ?? {};
  const names = unified === "length" ? [] : (request.toolNames ?? []);
  return replied(connection, reply, MALFORMED_CALL.test(raw) ? [] : withTextCalls(reply.parts(), names, request.tools));
}

async function replied(connection: ModelConnection, reply: ReplyBuilder, parts: ReplyPart[]): Promise<ModelReply> {
  const usage = reply.usage();
  const cost = usage && (await priceRequest(connection, usage));
  return { type: "model.replied", parts, truncated: reply.finish?.finishReason.unified === "length", usage, cost };
}

async function begin(
  client: ProviderClient,
  connection: ModelConnection,
  capacity: Capacity,
  request: ModelRequest,
): Promise<AsyncIterable<LanguageModelV3StreamPart>> {
  const { system, messages } = connection.textTools
    ? withToolsAsText(request.system, request.messages, request.tools)
    : request;
  const { images, pictures } = imagesFor(client, capacity, request);
  const tools = request.tools.length > 0 && !connection.textTools ? request.tools : undefined;
  // For Anthropic the SDK would drop the tools instead, and with them the cache and the signatures.
  const forbidsCalls = tools && request.wordsOnly && connection.provider !== "anthropic";
  try {
    return await client.stream({
      ...replySettings(connection, capacity, request),
      prompt: wirePrompt(system, messages, { images, callId: client.callId() }),
      tools,
      toolChoice: forbidsCalls ? { type: "none" } : undefined,
      abortSignal: request.signal,
    });
  } catch (error) {
    if (client.learnFrom?.(error)) return begin(client, connection, capacity, request);
    if (pictures > 0 && refusesImages(readError(error), connection)) {
      // Some servers take only a few images, and others none.
      client.mostPictures = pictures > 1 ? 1 : 0;
      return begin(client, connection, capacity, request);
    }
    if (!VOID_SIGNATURE.test(readError(error).whole) || !request.messages.some(isSigned)) throw error;
    return begin(client, connection, capacity, { ...request, messages: unsigned(request.messages) });
  }
}

/** The images to send, and how many of them are tools' pictures. Of those, the latest are kept. */
function imagesFor(
  { mostPictures = Infinity }: ProviderClient,
  { seesImages }: Capacity,
  request: ModelRequest,
): { images: ModelRequest["images"]; pictures: number } {
  if (seesImages === false || !request.images) return { images: undefined, pictures: 0 };
  const pictures = imagesIn(request.messages).flatMap(({ fromTool, blob }) => (fromTool ? blob : []));
  const kept = pictures.reverse().slice(0, mostPictures);
  const isSent = (blob: string): boolean => kept.includes(blob) || !pictures.includes(blob);
  return { images: new Map([...request.images].filter(([blob]) => isSent(blob))), pictures: kept.length };
}

const isSigned = (message: Message): boolean =>
  message.role === "assistant" && message.parts.some(({ providerOptions }) => providerOptions);
