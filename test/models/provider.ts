import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { askModel } from "../../server/agents/models/ask-model";
import { resolveModel } from "../../server/config/model-connection";
import { listen } from "../support/listen";
import { PROTOCOLS } from "../support/wire-protocols";

export const NO_HOME = "/nonexistent";

export const READ_FILE = {
  type: "function",
  name: "read_file",
  description: "Reads a file.",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

export const user = (text, images) => ({ role: "user", text, images });
export const called = (...ids) => ({
  role: "assistant",
  parts: ids.map((callId) => ({ type: "tool-call", callId, name: "read_file", input: '{"path":"a"}' })),
});
export const result = (callId, text = "one") => ({ role: "tool", callId, name: "read_file", text, failed: false });

/** One chunk of a chat completion. */
export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
export const callChunk = (more = {}, input = '{"path":"a"}') =>
  chunk({
    tool_calls: [{ index: 0, id: "c1", type: "function", function: { name: "read_file", arguments: input }, ...more }],
  });

/**
 * A provider on loopback, for one test. `routes` gives the JSON at each path that isn't a chat's, or a function for it.
 * `answer` gets a chat's body, and gives `{ frames }`, `{ status, body, headers }`, or nothing for a plain "OK".
 */
export async function startProvider({ routes = {}, answer = () => undefined } = {}) {
  const chats = [];
  const lookups = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "null");
    const send = (status, data, headers) =>
      response.writeHead(status, headers).end(typeof data === "string" ? data : JSON.stringify(data));
    const protocol = PROTOCOLS.find(({ path }) => path.test(request.url));
    if (!protocol) {
      lookups.push({ path: request.url, headers: request.headers });
      const route = routes[request.url];
      const data = typeof route === "function" ? await route(body) : route;
      return data ? send(200, data) : send(404, "Not found");
    }
    chats.push(body);
    const reply = (await answer(body, response)) ?? {};
    if (response.headersSent || response.destroyed) return;
    if (reply.status) return send(reply.status, reply.body ?? "", reply.headers);
    const frames =
      reply.frames ?? protocol.frames({ text: "OK", calls: [], usage: { input: 9, cached: 0, output: 1 } });
    const lines = frames.map((frame) => `data: ${typeof frame === "string" ? frame : JSON.stringify(frame)}\n\n`);
    send(200, lines.join(""), { "content-type": "text/event-stream" });
  });
  const { url, port, close } = await listen(server);
  onTestFinished(close);

  // What is learnt of a server is kept by its address and key, and ports come round again.
  const key = `sk-${randomUUID()}`;
  const env = {
    ...{ ANTHROPIC_BASE_URL: url, GOOGLE_GEMINI_BASE_URL: url },
    ...{ OPENAI_BASE_URL: `${url}/v1`, HOLDPOINT_MODEL_URL: `${url}/v1` },
    ...{ ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key, GEMINI_API_KEY: key, HOLDPOINT_MODEL_KEY: key },
  };
  const connect = (model, more) => resolveModel(NO_HOME, { ...env, HOLDPOINT_MODEL: model, ...more }, "generate");
  const ask = (model, { env: more, silenceMs, ...request } = {}) =>
    askModel(
      connect(model, more),
      {
        system: "Be brief.",
        messages: [user("Go.")],
        tools: [READ_FILE],
        toolNames: ["read_file"],
        cacheKey: "run",
        signal: new AbortController().signal,
        ...request,
      },
      silenceMs,
    );
  return { url, port, key, env, chats, lookups, close, connect, ask };
}
