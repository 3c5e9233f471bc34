import { z } from "zod";
import { firstLine } from "../../core/base/text";
import type { ForgeSite } from "../../core/model/forge";
import type { Answer, Exchange } from "./exchange";
import { ForgeError, type ForgeFault } from "./forge";

/** A fault that the forge answered with. */
export class AnsweredFault extends ForgeError {
  constructor(
    fault: ForgeFault,
    message: string,
    readonly status: number,
    /** The permission that it says is missing. */
    readonly lacks: string | null = null,
  ) {
    super(fault, message);
  }
}

interface Failed extends ForgeSite {
  request: Exchange;
  answer: Answer;
  /** The answer, with the token hidden. */
  text: string;
  hadToken: boolean;
}

const Complaint = z
  .object({ message: z.unknown(), errors: z.unknown(), error: z.unknown(), error_description: z.unknown() })
  .extend({ scope: z.string() })
  .partial();
type Complaint = z.infer<typeof Complaint>;

export function faultOf({ url, request, answer: { status, headers }, text, hadToken }: Failed): AnsweredFault {
  const { host } = hadToken ? new URL(url) : request.url;
  const complaint = complaintIn(text);
  const words = wordsIn([complaint.message, complaint.errors, complaint.error_description ?? complaint.error]);
  const said = words.length > 0 ? ` It says: "${firstLine([...new Set(words)].join("; "), 300)}"` : "";
  const asked = `${request.method} ${request.url.pathname}`;
  const fault = (kind: ForgeFault, message: string, lacks?: string): AnsweredFault =>
    new AnsweredFault(kind, message, status, lacks);

  if (status >= 500 || status === 408)
    return fault("outage", `${host} answered with error ${status}. Try again later.`);
  if (!hadToken)
    return fault(
      [401, 403].includes(status) ? "permission" : "not_found",
      `${host} withheld the file (error ${status}).`,
    );
  if (status === 401)
    return fault(
      "token",
      `The token for ${host} is missing, wrong or expired. Put a new one in Settings or in HOLDPOINT_FORGE_TOKEN.`,
    );
  if (status === 404 || status === 410)
    return fault("not_found", `${host} found nothing for ${asked}. Check the address, and what the token may see.`);
  if (status !== 403) return fault("refused", `${host} refused ${asked} with error ${status}.${said}`);

  if (headers.has("x-github-sso"))
    return fault("permission", `The organization on ${host} uses single sign-on. Authorize the token for it.`);
  const lacks = permissionIn(headers, complaint, text);
  return lacks
    ? fault("permission", `The token for ${host} lacks the permission "${lacks}". Use one that has it.`, lacks)
    : fault("permission", `${host} does not allow ${asked}. Check the access of the token and its account.${said}`);
}

function complaintIn(text: string): Complaint {
  try {
    return Complaint.parse(JSON.parse(text));
  } catch {
    return {};
  }
}

/** Each forge nests its reasons in its own way. */
function wordsIn(value: unknown): string[] {
  if (typeof value === "string") return value ? [value] : [];
  if (typeof value !== "object" || !value) return [];
  if (Array.isArray(value)) return value.flatMap(wordsIn);
  if ("message" in value) return wordsIn(value.message);
  if ("field" in value && "code" in value) return [wordsIn([value.field, value.code]).join(": ")];
  return Object.entries(value).flatMap(([name, part]) => wordsIn(part).map((words) => `${name} ${words}`));
}

function permissionIn(headers: Headers, { error, scope }: Complaint, text: string): string | undefined {
  // GitHub sends this header with other refusals too. Its sets are alternatives, as GitLab's scopes are.
  const accepted = text.includes("not accessible by") && headers.get("x-accepted-github-permissions");
  if (accepted) return /^[\w=, ]+/.exec(accepted)?.[0];
  if (error === "insufficient_scope") return scope?.split(" ").includes("api") === false ? firstLine(scope) : "api";
  return /required scope\(s\)(?:, required=|: )\[([\w: ]+)\]/.exec(text)?.[1];
}

export const MOST_PAGES = 1000;

export function endless(host: string): ForgeError {
  return new ForgeError("outage", `${host} sent a list that has no end. Try again later.`);
}

export function isFault(error: unknown, ...faults: ForgeFault[]): error is ForgeError {
  return error instanceof ForgeError && faults.includes(error.fault);
}

/** Null in place of these faults. */
export async function unless<T>(faults: ForgeFault[], asking: Promise<T>): Promise<T | null> {
  try {
    return await asking;
  } catch (error) {
    if (isFault(error, ...faults)) return null;
    throw error;
  }
}

/** What the token lacks for this request. One that is refused for what it says has got past the check of permissions. */
export async function lackedFor(asking: Promise<unknown>, otherwise: string): Promise<string[]> {
  try {
    await asking;
  } catch (error) {
    if (isFault(error, "permission")) return [(error instanceof AnsweredFault && error.lacks) || otherwise];
    if (!isFault(error, "refused", "not_found")) throw error;
  }
  return [];
}
