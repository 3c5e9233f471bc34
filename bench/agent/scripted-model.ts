import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { busyMsOf, memoryMbOf } from "../process-figures";
import type { Action, Job } from "./jobs";

/** A call of one of a harness's tools, or null for a reply that is only text. */
export type Call = { name: string; input: object } | null;

export interface Dialect {
  call(action: Action): Call;
  /** A step of the harness's own that must come before this action, if any. */
  before?(action: Action, request: string): Call;
}

export interface Exchange {
  request: string;
  /** What the reply did. */
  kind: Action["kind"] | "other";
  /** From the end of the reply to the end of the next request. */
  harnessMs: number | null;
  /** How much of that its main thread was running. */
  busyMs: number | null;
  /** The harness's memory when it made the request. */
  residentMb: number;
}

export function streamOf(call: Call, id: string): string {
  const frame = (choices: object[], usage?: object): string =>
    `data: ${JSON.stringify({ id, object: "chat.completion.chunk", choices, usage })}\n\n`;
  const calling = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = calling
    ? { tool_calls: [{ index: 0, id, type: "function", function: calling }] }
    : { content: "Done." };
  return [
    frame([{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }]),
    frame([{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }]),
    frame([], { prompt_tokens: 1, completion_tokens: 1 }),
    "data: [DONE]\n\n",
  ].join("");
}

/** Serves a job as an OpenAI-compatible model with no latency, for as long as `work` takes. */
export async function playJob(
  job: Job,
  dialect: Dialect,
  work: (url: string, watch: <Child extends { pid?: number }>(child: Child) => Child) => Promise<void>,
): Promise<Exchange[]> {
  const left = [...job.actions];
  const exchanges: Exchange[] = [];
  const edited = new Set<string>();
  let [repliedAt, busyAt] = [0, 0];
  let pid: number | undefined;

  function next(request: string): [Exchange["kind"], Call] {
    const action = left[0] ?? { kind: "finish" };
    const own = dialect.before?.(action, request);
    if (own) return ["other", own];
    if (action.kind === "edit" && !edited.has(action.path)) {
      // A model can't edit what it no longer sees.
      const holdsFile = request.includes(JSON.stringify(job.files[action.path]?.trim()).slice(1, -1));
      if (!holdsFile) return ["read", dialect.call({ kind: "read", path: action.path })];
      edited.add(action.path);
    }
    left.shift();
    return [action.kind, dialect.call(action)];
  }

  const server = createServer((incoming, response) => {
    void text(incoming).then((request) => {
      const previous = exchanges.at(-1);
      if (previous)
        Object.assign(previous, { harnessMs: performance.now() - repliedAt, busyMs: busyMsOf(pid) - busyAt });
      const [kind, call] = next(request);
      exchanges.push({ request, kind, harnessMs: null, busyMs: null, residentMb: memoryMbOf(pid) });
      const stream = streamOf(call, `call_${exchanges.length}`);
      busyAt = busyMsOf(pid);
      repliedAt = performance.now();
      response.writeHead(200, { "content-type": "text/event-stream" }).end(stream);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, (child) => {
      pid = child.pid;
      return child;
    });
  } finally {
    server.closeAllConnections();
    server.close();
  }
  if (left.length > 0) throw new Error(`The harness stopped with ${left.length} steps of the job left.`);
  return exchanges;
}
