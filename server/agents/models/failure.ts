import { APICallError } from "@ai-sdk/provider";
import { z } from "zod";
import type { ModelConnection } from "../../config/model-connection";
import { messageOf } from "../../core/base/errors";
import { firstLine } from "../../core/base/text";
import { PROVIDER_LABELS } from "../../core/model/model-name";
import type { EventOf } from "../../core/run/events";

export type ModelFailure = EventOf<"model.failed">;

// An error inside a stream arrives as the provider's own JSON.
const Said = z.object({ message: z.string() });
const StreamedError = z.union([Said, z.object({ error: Said }).transform(({ error }) => error)]);

const Dropped = z.object({ cause: z.object({ code: z.enum(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]) }) });

// No status tells of an overflow, only the words: Anthropic's, Google's, then those of OpenAI, vLLM and llama.cpp.
const OVERFLOW =
  /prompt is too long|exceeds the maximum number of tokens|maximum context length|exceeds? (the )?(available )?context|context (size|length|window) (has been |was )?exceeded/i;
// These come with a status that says "try again", though only a person can fix them.
const NO_CREDIT = /insufficient_quota/;
const NO_TOOLS = /does not support tools|tools param requires|tool choice requires/i;

export function withheld({ provider }: ModelConnection, reason = "refusal"): ModelFailure {
  const message = `${PROVIDER_LABELS[provider]} withheld its reply (${reason}): resume with a note, or with another model.`;
  return { type: "model.failed", cause: "fatal", message, retryAfterMs: null, partial: true };
}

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
    retryAfterMs: APICallError.isInstance(error) ? retryAfter(error) : null,
    partial,
  });

  const status = APICallError.isInstance(error) ? error.statusCode : 200;
  if (status === undefined && Dropped.safeParse(error).success) {
    // llama.cpp closes its connection just after a reply, so a request that follows at once can be lost with it.
    return failure("transient", `${who} dropped the connection before it answered: try again in a while.`);
  }
  if (status === undefined) {
    return failure(
      "transient",
      `${who} can't be reached at ${new URL(connection.url).origin}: check the address and that it is running.`,
    );
  }
  if (status === 413 || (status !== 429 && OVERFLOW.test(said))) {
    return failure(
      "overflow",
      `The prompt is too long for ${connection.id} (${detail}): it needs a shorter one, or a larger context.`,
    );
  }
  if (NO_TOOLS.test(said)) {
    return failure(
      "fatal",
      `${who} can't pass tools to ${connection.id} (${detail}): describe them as text, in Settings or with HOLDPOINT_MODEL_TOOLS=text.`,
    );
  }
  if (APICallError.isInstance(error) && NO_CREDIT.test(error.responseBody ?? "")) {
    return failure("fatal", `${who} has no credit left for this key (${detail}): add some, then resume.`);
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
function retryAfter({ responseHeaders }: APICallError): number | null {
  const header = responseHeaders?.["retry-after"];
  if (!header) return null;
  const wait = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? null : Math.max(0, wait);
}
