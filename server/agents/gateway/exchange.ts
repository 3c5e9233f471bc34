import type { ServerResponse } from "node:http";
import { APICallError } from "@ai-sdk/provider";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { ModelConnection } from "../../config/model-connection";
import type { TokenUsage } from "../../core/model/conversation";
import { describeFailure, stalled, type ModelFailure } from "../models/failure";
import { fetchThrough } from "../../system/fetch-through";
import { credentials } from "../models/http";
import { readError } from "../models/provider-error";
import { parsed } from "../models/tagged-calls";
import type { Outgoing } from "./intake";
import type { Protocol, ReplyReader } from "./protocol";

const SILENCE_MINUTES = 15;
/** A reply is read whether or not the agent keeps up, so that its usage arrives. This bounds what is held for it. */
const MOST_REPLY_BYTES = 100 * 1024 ** 2;
/** A stream closes just after its last event. If it is left to, its connection serves the next request. */
const CLOSING_MS = 1000;
const REPLY_HEADERS = ["content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id", "x-request-id"];

export interface Outcome {
  /** With a failure, what the provider had counted by then. */
  usage: TokenUsage | null;
  failure: Omit<ModelFailure, "type"> | null;
}

/** Where a gateway's requests go. */
export interface Upstream {
  connection: ModelConnection;
  protocol: Protocol;
  hasAnswered: boolean;
}

export function answerWithError(response: ServerResponse, protocol: Protocol, status: number, message: string): void {
  const shouldRetry = status === 429 || status >= 500;
  response
    .writeHead(status, { "content-type": "application/json", "x-should-retry": String(shouldRetry) })
    .end(JSON.stringify(protocol.errorBody(status, message)));
}

function withoutType({ cause, message, retryAfterMs, partial }: ModelFailure): Outcome["failure"] {
  return { cause, message, retryAfterMs, partial };
}

/** One request to the provider, whose reply is passed back as it comes. */
export class Exchange {
  private readonly read: ReplyReader | undefined;
  private readonly stop = new AbortController();
  private silence?: NodeJS.Timeout;
  private usage: TokenUsage | null = null;
  private failure: ModelFailure | null = null;
  private hasBegun = false;
  private isWhole = false;
  private isOver = false;

  constructor(
    private readonly upstream: Upstream,
    private readonly outgoing: Outgoing,
    private readonly response: ServerResponse,
    /** Aborted when the gateway closes. A reply is read on if the agent hangs up, or that would be a way to pay unseen. */
    private readonly closed: AbortSignal,
  ) {
    this.read = outgoing.endpoint.reader?.();
  }

  /** Calls `onEnd` once, before the agent gets the end of the reply. */
  async run(onEnd: (outcome: Outcome) => void): Promise<void> {
    const abort = (): void => this.stop.abort();
    this.closed.addEventListener("abort", abort);
    this.silence = setTimeout(abort, SILENCE_MINUTES * 60_000);
    const wasSent = !this.closed.aborted;
    const finish = await this.pass().catch((error: unknown) => this.brokenOff(error, wasSent));
    this.closed.removeEventListener("abort", abort);
    clearTimeout(this.silence);
    setTimeout(abort, CLOSING_MS).unref();
    onEnd({ usage: this.usage, failure: this.failure && withoutType(this.failure) });
    finish();
  }

  /** Passes on all but the end of the reply, and gives the function that sends that. */
  private async pass(): Promise<() => void> {
    const reply = await this.send();
    this.upstream.hasAnswered = true;
    this.hasBegun = reply.ok;
    const headers = Object.fromEntries([...reply.headers].filter(([name]) => REPLY_HEADERS.includes(name)));
    if (reply.ok && headers["content-type"]?.startsWith("text/event-stream")) {
      this.response.writeHead(reply.status, headers).flushHeaders();
      const last = await this.passEvents(reply);
      return () => this.response.end(last);
    }

    let text = "";
    for await (const piece of this.textOf(reply)) text += piece;
    if (!reply.ok) {
      const isRedirect = reply.status < 400;
      const message = isRedirect ? "a redirect, which is not followed" : reply.statusText;
      const answer = { statusCode: reply.status, responseHeaders: headers, responseBody: text };
      const failure = this.fail(new APICallError({ message, url: "", requestBodyValues: null, ...answer }));
      if (isRedirect) return () => answerWithError(this.response, this.upstream.protocol, 400, failure.message);
    } else if (this.read) {
      // Google sends a list where a stream is asked for without `alt=sse`.
      for (const event of [parsed(text)].flat()) this.note(event);
      if (!this.isWhole && !this.failure) throw new Error("its answer is not a whole reply");
    }
    return () => this.response.writeHead(reply.status, headers).end(this.failure ? this.withoutKey(text) : text);
  }

  private async send(): Promise<Response> {
    const { connection } = this.upstream;
    const { endpoint, headers, body } = this.outgoing;
    const url = `${connection.url.replace(/\/+$/, "")}${endpoint.path}`;
    this.closed.throwIfAborted();
    const send = await fetchThrough(connection.proxy);
    return send(url, {
      method: "POST",
      headers: { ...credentials(connection), ...headers, "content-type": "application/json" },
      body,
      // A redirect would take the key along.
      redirect: "manual",
      signal: this.stop.signal,
    }).catch((cause: unknown) => {
      throw new APICallError({ message: "No answer", url, requestBodyValues: null, cause });
    });
  }

  private async *textOf({ body }: Response): AsyncIterable<string> {
    const decoder = new TextDecoder();
    const reader = body?.getReader();
    let bytes = 0;
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
      bytes += next.value.length;
      if (bytes > MOST_REPLY_BYTES) throw new Error("the reply is too long");
      yield decoder.decode(next.value, { stream: true });
    }
  }

  /** Gives what is left to send. */
  private async passEvents(reply: Response): Promise<string> {
    let ready = "";
    const parser = createParser({
      onEvent: (event) => (ready += this.isOver ? "" : this.passEvent(event)),
      // These keep an agent from giving up on a model that thinks for long.
      onComment: () => (ready += ":\n\n"),
    });
    for await (const piece of this.textOf(reply)) {
      parser.feed(piece);
      if (this.isOver) return ready;
      if (ready) this.response.write(ready);
      ready = "";
    }
    // Some servers leave out the blank line after their last event.
    parser.feed("\n\n");
    if (this.read && !this.isWhole && !this.failure) throw new Error("the stream ended early");
    return ready;
  }

  private passEvent({ event, data }: EventSourceMessage): string {
    if (event !== "ping") this.silence?.refresh();
    const content = parsed(data) ?? data;
    this.note(content);
    if (event === "error" && !this.failure) this.fail(content);
    const lines = (this.failure ? this.withoutKey(data) : data).split("\n").map((line) => `data: ${line}\n`);
    return `${event ? `event: ${event}\n` : ""}${lines.join("")}\n`;
  }

  private note(event: unknown): void {
    const { usage, isWhole = false, isLast = false, error } = this.read?.(event) ?? {};
    this.usage = usage ?? this.usage;
    this.isWhole ||= isWhole;
    this.isOver ||= isLast;
    if (error) this.fail(error);
  }

  private fail(error: unknown): ModelFailure {
    const { connection, hasAnswered } = this.upstream;
    const around = { partial: this.hasBegun, hadImages: false, wasThere: hasAnswered };
    this.isOver = true;
    this.failure = describeFailure(readError(error), connection, around);
    return this.failure;
  }

  private brokenOff(error: unknown, wasSent: boolean): () => void {
    const { connection, protocol } = this.upstream;
    if (this.isWhole && this.usage && this.response.headersSent) return () => this.response.end();
    if (this.closed.aborted) {
      const message = "The agent's request was cut off before the model's reply had ended.";
      // The provider may charge for a request that it has, even if nothing of the reply has come.
      this.failure = { type: "model.failed", cause: "transient", message, retryAfterMs: null, partial: wasSent };
      return () => this.response.destroy();
    }
    this.failure = this.stop.signal.aborted ? stalled(connection, SILENCE_MINUTES, this.hasBegun) : this.fail(error);
    const { message } = this.failure;
    // To end a stream in good order would pass off a part of the reply as the whole.
    if (this.response.headersSent) return () => this.response.socket?.destroySoon();
    return () => answerWithError(this.response, protocol, 502, message);
  }

  /** Some servers quote the key that they refuse, and JSON has more than one way to spell it. */
  private withoutKey(text: string): string {
    const { key } = this.upstream.connection;
    if (!key) return text;
    const json = parsed(text);
    return (json === undefined ? text : JSON.stringify(json)).replaceAll(JSON.stringify(key).slice(1, -1), "[key]");
  }
}
