import { APICallError } from "@ai-sdk/provider";
import { z } from "zod";
import { messageOf } from "../../run/errors";
import type { EventOf } from "../../run/events";
import { PROVIDER_LABELS } from "../../run/model-name";
import { firstLine } from "../../run/text";
import type { ModelConnection } from "../../settings/model-connection";

export type ModelFailure = EventOf<"model.failed">;

// An error inside a stream arrives as the provider's own JSON.
const StreamedError = z.object({ message: z.string() });

/** Says in a sentence what went wrong and what to do, and whether trying again can help. */
export function describeFailure(error: unknown, connection: ModelConnection, partial: boolean): ModelFailure {
  const who = PROVIDER_LABELS[connection.provider];
  const said = StreamedError.safeParse(error).data?.message ?? messageOf(error);
  // Some servers quote the key that they refuse.
  const detail = firstLine(connection.key ? said.replaceAll(connection.key, "[key]") : said, 300);
  const failure = (cause: ModelFailure["cause"], message: string): ModelFailure => ({
    type: "model.failed",
    cause,
    message,
    retryAfterMs: APICallError.isInstance(error) ? retryAfter(error.responseHeaders?.["retry-after"]) : null,
    partial,
  });

  const status = APICallError.isInstance(error) ? error.statusCode : 200;
  if (status === undefined) {
    return failure(
      "transient",
      `${who} can't be reached at ${new URL(connection.url).origin}: check the address and that it is running.`,
    );
  }
  if (status < 300) return failure("transient", `${who} broke off its reply (${detail}): try again in a while.`);
  // Google answers a wrong key with 400.
  if (status === 401 || status === 403 || /API key not valid/i.test(said)) {
    return failure("fatal", `${who} refused the key (${detail}): correct it in Settings or the environment.`);
  }
  if (status === 404) {
    return failure(
      "fatal",
      `${who} has no model "${connection.id}" at that address (${detail}): check the model's name and the address.`,
    );
  }
  if (status === 429)
    return failure("rate_limit", `${who} is limiting requests (${detail}): wait, or check your quota.`);
  if (status >= 500 || status === 408)
    return failure("transient", `${who} failed with ${status} (${detail}): try again in a while.`);
  return failure("fatal", `${who} refused the request with ${status} (${detail}): check the model and its limits.`);
}

/** The header holds seconds or a date. */
function retryAfter(header: string | undefined): number | null {
  if (!header) return null;
  const wait = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? null : Math.max(0, wait);
}
