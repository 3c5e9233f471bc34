import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { megabytes } from "../../core/base/size-limits";
import { sameSecret } from "../../system/same-secret";
import { parsed } from "../models/tagged-calls";
import type { Endpoint, Protocol } from "./protocol";

/** Anthropic's own limit. */
const MOST_BODY_BYTES = 32 * 1024 ** 2;
/** Of all the requests that are under way or wait for their turn. */
const MOST_HELD_BYTES = 4 * MOST_BODY_BYTES;
/** An image or a signature takes far fewer tokens than its base64 would as text. */
const MOST_BLOB_CHARACTERS = 6000;

/** Google names the model in the path, and OpenAI may list the tools in the conversation. */
const Clues = z
  .object({
    model: z.string(),
    tools: z.array(z.unknown()),
    input: z.array(z.object({ type: z.unknown().optional() })).catch([]),
  })
  .partial();

/** Why a request is not sent on. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A request as the provider is to get it, but for the key. */
export interface Outgoing {
  endpoint: Endpoint;
  headers: Record<string, string>;
  body: string;
  estimatedTokens: number;
  looksLikeWork: boolean;
}

/** Reads and checks the requests that come to one gateway. */
export class Intake {
  private readonly held = new Map<IncomingMessage, number>();

  constructor(
    private readonly protocol: Protocol,
    private readonly model: string,
    private readonly token: string,
  ) {}

  /** Throws a `Refusal`. Either way, the request's memory is counted until `release`. */
  async take(request: IncomingMessage): Promise<Outgoing> {
    const endpoint = this.endpointOf(request);
    const given = parsed(await this.read(request));
    if (given === undefined) throw new Refusal(400, "Holdpoint's gateway takes only JSON that is not compressed.");
    const { data, error } = endpoint.request.safeParse(given);
    if (error) {
      const [{ path, message }] = error.issues as [z.core.$ZodIssue];
      throw new Refusal(400, `Holdpoint's gateway refuses ${z.core.toDotPath(path) || "this request"}: ${message}.`);
    }
    const headers: Record<string, string> = {};
    for (const name of this.protocol.headers) {
      const value = request.headers[name];
      if (typeof value === "string") headers[name] = value;
    }
    let surplus = 0;
    const body = JSON.stringify(data, (_name, value: unknown) => {
      if (typeof value === "string" && !/\s/.test(value)) surplus += Math.max(0, value.length - MOST_BLOB_CHARACTERS);
      return value;
    });
    const { model = request.url ?? "", tools = [], input = [] } = Clues.safeParse(given).data ?? {};
    const offersTools = tools.length > 0 || input.some((item) => item.type === "additional_tools");
    const looksLikeWork = offersTools && (model === this.model || model.includes(`/${this.model}:`));
    return { endpoint, headers, body, estimatedTokens: Math.ceil((body.length - surplus) / 4), looksLikeWork };
  }

  release(request: IncomingMessage): void {
    this.held.delete(request);
  }

  private endpointOf({ method, url = "", headers }: IncomingMessage): Endpoint {
    const keys = [headers["x-api-key"], headers["x-goog-api-key"], headers.authorization?.replace(/^Bearer /i, "")];
    if (!keys.some((key) => typeof key === "string" && sameSecret(key, this.token)))
      throw new Refusal(401, "Holdpoint's gateway takes only the key that the agent was started with.");
    // The path is compared as it came, so no spelling of it can lead elsewhere.
    const [path = "", query] = url.split("?");
    const isPlainPost = method === "POST" && !headers.upgrade;
    const endpoint = isPlainPost && this.protocol.endpoint(path, new URLSearchParams(query), this.model);
    if (endpoint) return endpoint;
    const what = headers.upgrade ? "an upgrade of the connection" : `${method} ${path.slice(0, 200)}`;
    throw new Refusal(404, `Holdpoint's gateway passes on only requests for the model's reply, and not ${what}.`);
  }

  private async read(request: IncomingMessage): Promise<string> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    // The connection must stay open to carry a refusal.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      bytes += chunk.length;
      this.held.set(request, bytes);
      if (bytes > MOST_BODY_BYTES)
        throw new Refusal(413, `Holdpoint's gateway takes a request of at most ${megabytes(MOST_BODY_BYTES)}.`);
      if ([...this.held.values()].reduce((sum, size) => sum + size) > MOST_HELD_BYTES)
        throw new Refusal(429, "Too many large requests wait at Holdpoint's gateway: try again when they have ended.");
    }
    return Buffer.concat(chunks).toString();
  }
}
