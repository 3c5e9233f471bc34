import { Agent, request } from "node:http";
import { onTestFinished } from "vitest";
import { openGateway } from "../../server/agents/gateway/gateway";
import { MODEL_KEY } from "../support/model-server";

const messages = [{ role: "user", content: "Hello" }];

/** The least that an agent sends to each provider, for a model other than the connection's. */
export const REQUESTS = {
  anthropic: { path: "/v1/messages", key: "x-api-key", body: { model: "other", stream: true, messages } },
  openai: { path: "/v1/responses", key: "authorization", body: { model: "other", stream: true, input: messages } },
  compatible: { path: "/v1/chat/completions", key: "authorization", body: { model: "other", stream: true, messages } },
  google: {
    path: "/v1beta/models/other:streamGenerateContent?alt=sse",
    key: "x-goog-api-key",
    body: { contents: [{ role: "user", parts: [{ text: "Hello" }] }] },
  },
};

/** A gateway to the server at `url`, what its meter was told, and an agent's side of it. */
export async function gatewayTo(url, provider, meter = {}) {
  const admitted = [];
  const settled = [];
  const address = `${url}/${provider === "google" ? "v1beta" : "v1"}`;
  const gateway = await openGateway(
    { provider, id: "chosen", url: address, key: MODEL_KEY, proxy: null },
    {
      async admit(tokens) {
        admitted.push(tokens);
        return (await meter.admit?.()) ?? null;
      },
      async settle(outcome) {
        settled.push(outcome);
        await meter.settle?.();
      },
    },
  );
  onTestFinished(() => gateway.close());
  const usual = REQUESTS[provider];

  /** Settles when the reply begins. `fields` are added to the usual body. */
  function begin(fields = {}, { token = gateway.token, headers, raw, ...options } = {}) {
    const key = { [usual.key]: usual.key === "authorization" ? `Bearer ${token}` : token };
    const settings = {
      socketPath: gateway.socket,
      method: "POST",
      path: usual.path,
      headers: { ...key, ...headers },
      agent: new Agent({ keepAlive: true }),
    };
    return new Promise((resolve, reject) => {
      request({ ...settings, ...options }, resolve)
        .on("error", reject)
        // A refusal can come, and the test end, while a large body is still being written.
        .on("socket", (socket) => socket.once("error", reject))
        .end(raw ?? JSON.stringify({ ...usual.body, ...fields }));
    });
  }

  async function ask(fields, options) {
    const reply = await begin(fields, options);
    let text = "";
    reply.on("data", (piece) => (text += piece));
    await new Promise((resolve) => reply.on("close", resolve));
    return { status: reply.statusCode, headers: reply.headers, text, isWhole: reply.complete };
  }

  return { gateway, admitted, settled, begin, ask };
}

/** Reads a reply until it has said `words`, and leaves it open. */
export function readUntil(reply, words) {
  let text = "";
  return new Promise((resolve) => reply.on("data", (piece) => (text += piece).includes(words) && resolve(text)));
}
