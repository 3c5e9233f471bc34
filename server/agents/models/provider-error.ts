import { APICallError } from "@ai-sdk/provider";
import { z } from "zod";
import { messageOf } from "../../core/base/errors";
import { parsed } from "./tagged-calls";

/** An error from any provider, SDK or socket, in one form. */
export interface ProviderError {
  /** Null if no answer came. An error in a stream has the status that it would have had alone, or else 200. */
  status: number | null;
  /** The provider's own sentence. */
  said: string;
  /** All that it sent, or all that the network's errors say. Codes are looked for here. */
  whole: string;
  retryAfterMs: number | null;
}

const Envelope = z.object({
  message: z.unknown().optional(),
  error: z.unknown().optional(),
  detail: z.unknown().optional(),
  metadata: z.object({ raw: z.unknown().optional() }).optional().catch(undefined),
});

/** Gemini's compatible endpoint puts its error in a list, and OpenRouter puts the provider's own in `metadata.raw`. */
function innermostMessage(value: unknown, depth = 0): string | undefined {
  if (depth > 8) return undefined;
  const inside = (part: unknown): string | undefined => innermostMessage(part, depth + 1);
  if (typeof value === "string")
    return (/^\s*[[{]/.test(value) ? inside(parsed(value)) : undefined) ?? (value || undefined);
  if (Array.isArray(value)) return inside(value[0]);
  const found = Envelope.safeParse(value).data;
  return found && [found.metadata?.raw, found.message, found.error, found.detail].map(inside).find(Boolean);
}

const Status = z.coerce.number().min(400).max(599).optional().catch(undefined);
const Streamed = z.object({ statusCode: Status, status_code: Status, code: Status, type: z.string().catch("") });
const ANTHROPIC_STATUSES: Record<string, number> = { overloaded_error: 529, api_error: 500, rate_limit_error: 429 };

export function readError(error: unknown): ProviderError {
  if (APICallError.isInstance(error)) {
    const body = error.responseBody ?? "";
    return {
      status: error.statusCode ?? null,
      said: innermostMessage(parsed(body)) ?? error.message,
      whole: body || causes(error),
      retryAfterMs: waitInHeaders(error.responseHeaders) ?? waitInBody(body),
    };
  }
  const streamed = Streamed.safeParse(error).data;
  const whole = error instanceof Error ? causes(error) : JSON.stringify(error);
  return {
    status:
      streamed?.statusCode ??
      streamed?.status_code ??
      streamed?.code ??
      ANTHROPIC_STATUSES[streamed?.type ?? ""] ??
      200,
    said: innermostMessage(error) ?? messageOf(error),
    whole,
    retryAfterMs: waitInBody(whole),
  };
}

function causes(error: unknown, depth = 0): string {
  if (!(error instanceof Error) || depth > 8) return "";
  return `${"code" in error ? String(error.code) : ""} ${error.message}\n${causes(error.cause, depth + 1)}`;
}

/** `Retry-After` holds seconds or a date. */
function waitInHeaders(headers: Record<string, string> = {}): number | null {
  const { "retry-after": given = "", "retry-after-ms": exact } = headers;
  const wait = exact ? Number(exact) : /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return Number.isNaN(wait) ? null : Math.max(0, wait);
}

/** Gemini names its wait in a `RetryInfo`. */
function waitInBody(body: string): number | null {
  const seconds = /"retryDelay\\?":\s*\\?"(\d+(?:\.\d+)?)s/.exec(body)?.[1];
  return seconds ? Math.ceil(Number(seconds) * 1000) : null;
}
