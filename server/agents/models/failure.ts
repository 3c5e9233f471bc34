import type { ModelConnection } from "../../config/model-connection";
import { firstLine } from "../../core/base/text";
import { PROVIDER_LABELS } from "../../core/model/model-name";
import { OUTAGE_WAIT_MS } from "../../core/run/retry";
import type { EventOf } from "../../core/run/events";
import type { ProviderError } from "./provider-error";

export type ModelFailure = EventOf<"model.failed">;

export interface Circumstances {
  /** The reply had begun. */
  partial: boolean;
  hadImages: boolean;
  /** The server has answered before. */
  wasThere: boolean;
}

const DROPPED = /UND_ERR_SOCKET|ECONNRESET|EPIPE/;
const UNTRUSTED = /CERT_|_CERT\b|UNABLE_TO_VERIFY/;

// No status tells of an overflow, only the words, and each server has its own.
const OVERFLOW =
  /prompt (is )?too long|input is too long|exceeds the maximum number of tokens|maximum (context|prompt) length|(exceeds?|greater than|longer than) (the )?(available |model's )?context|context[ _](size|length|window)[ _](has been |was )?exceeded|reduce the length of the messages|exceeded model token limit/i;
const NO_TOOLS =
  /does not support tools|tools param requires|tool choice requires|No endpoints found that support tool/i;
const NO_IMAGES = /image|vision|multi-?modal|content must be a string/i;

/** Most of these come with a status that says "try again", though only a person can fix them. Each has its cause and remedy. */
const LASTING: [RegExp, string, string][] = [
  [
    /insufficient_quota|credit balance is too low|credits are depleted/,
    "has no credit left for this key",
    "add some, then resume",
  ],
  [
    /spend_limit_reached|billing_hard_limit|spending cap|reached your specified .{0,20}usage limits/,
    "has reached the spending limit for this key",
    "raise it, then resume",
  ],
  [/limit: 0(?![\d.])/, "gives this key no quota for the model", "turn on billing, or resume with another model"],
  [
    /"quotaId\\?":\s*\\?"\w*PerDay/,
    "has used up this key's quota for the day",
    "resume tomorrow, or with another model",
  ],
  [
    /Request too large for/,
    "allows this key fewer tokens a minute than one request needs",
    "raise its rate limit, or resume with another model",
  ],
];

export function refusesImages({ status, said }: ProviderError, { id }: ModelConnection): boolean {
  return status !== null && status !== 429 && status <= 500 && NO_IMAGES.test(said.replaceAll(id, ""));
}

export function withheld({ provider }: ModelConnection, reason = "refusal"): ModelFailure {
  const message = `${PROVIDER_LABELS[provider]} withheld its reply (${reason}): resume with a note, or with another model.`;
  return { type: "model.failed", cause: "fatal", message, retryAfterMs: null, partial: true };
}

export function stalled({ provider }: ModelConnection, minutes: number, partial: boolean): ModelFailure {
  const message = `${PROVIDER_LABELS[provider]} sent nothing of its reply for ${minutes} minutes: check that it is not stuck or overloaded.`;
  return { type: "model.failed", cause: "transient", message, retryAfterMs: null, partial };
}

/** Says in a sentence what went wrong and what to do, and whether trying again can help. */
export function describeFailure(
  error: ProviderError,
  connection: ModelConnection,
  around: Circumstances,
): ModelFailure {
  const [cause, message] = diagnose(error, connection, around);
  return {
    type: "model.failed",
    cause: cause === "outage" ? "transient" : cause,
    message,
    retryAfterMs: error.retryAfterMs ?? (cause === "outage" ? OUTAGE_WAIT_MS : null),
    partial: around.partial,
  };
}

type Diagnosis = [ModelFailure["cause"] | "outage", string];

function diagnose(error: ProviderError, connection: ModelConnection, around: Circumstances): Diagnosis {
  const { status, said, whole } = error;
  if (status === null) return unanswered(whole, connection, around);
  const { id, key } = connection;
  const who = PROVIDER_LABELS[connection.provider];
  // Some servers quote the key that they refuse.
  const detail = firstLine(key ? said.replaceAll(key, "[key]") : said, 300);

  const [, cause, remedy] = (status === 402 ? LASTING[0] : LASTING.find(([words]) => words.test(whole))) ?? [];
  if (cause) return ["fatal", `${who} ${cause} (${detail}): ${remedy}.`];
  if (status === 429) return ["rate_limit", `${who} is limiting requests (${detail}): wait, or check your quota.`];
  // Google answers a wrong key with 400.
  if (status === 401 || status === 403 || /API key not valid/i.test(said)) {
    return ["fatal", `${who} refused the key (${detail}): correct it in Settings or the environment.`];
  }
  if (status === 413 || OVERFLOW.test(said)) {
    return ["overflow", `The prompt is too long for ${id} (${detail}): it needs a shorter one, or a larger context.`];
  }
  if (NO_TOOLS.test(said)) {
    const remedy = "describe them as text, in Settings or with HOLDPOINT_MODEL_TOOLS=text";
    return ["fatal", `${who} can't pass tools to ${id} (${detail}): ${remedy}.`];
  }
  if (around.hadImages && refusesImages(error, connection)) {
    return [
      "fatal",
      `${id} can't take the attached images (${detail}): resume with a model that can, or start again without them.`,
    ];
  }
  if (status < 300) {
    return [
      DROPPED.test(whole) ? "outage" : "transient",
      `${who} broke off its reply (${detail}): try again in a while.`,
    ];
  }
  if (status === 404) {
    return [
      "fatal",
      `${who} has no model "${id}" at that address (${detail}): check the model's name and the address.`,
    ];
  }
  if ((status >= 500 && status !== 501) || status === 408) {
    return ["outage", `${who} failed with ${status} (${detail}): try again in a while.`];
  }
  return ["fatal", `${who} refused the request with ${status} (${detail}): check the model and its limits.`];
}

function unanswered(causes: string, { provider, url, proxy }: ModelConnection, { wasThere }: Circumstances): Diagnosis {
  const who = PROVIDER_LABELS[provider];
  const { origin } = new URL(url);
  // Its host alone, since its address may hold a password.
  const through = proxy && `the proxy at ${new URL(proxy).host}`;
  const refusal = /Proxy response \((4\d\d)\)/.exec(causes)?.[1];
  if (refusal)
    return [
      "fatal",
      `The way to ${origin} is refused by ${through} (${refusal}): check its password and what it allows.`,
    ];
  if (UNTRUSTED.test(causes)) {
    return [
      "fatal",
      `The certificate of ${origin} is not trusted: if your own authority signed it, name that in NODE_EXTRA_CA_CERTS.`,
    ];
  }
  // llama.cpp closes its connection just after a reply, so a request that follows at once can be lost with it.
  if (DROPPED.test(causes))
    return ["outage", `${who} dropped the connection before it answered: try again in a while.`];
  return [
    wasThere ? "outage" : "transient",
    `${who} can't be reached at ${origin}${through ? ` through ${through}` : ""}: check the address and that it is running.`,
  ];
}
