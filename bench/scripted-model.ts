import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** A call of one of the agent's tools, or null for a reply that is only text. */
export type Call = { name: string; input: object } | null;

/** Chooses the reply from the body of the request. */
export type Script = (request: string) => Call | Promise<Call>;

export interface ScriptedModel {
  url: string;
  /** The variables that make Holdpoint use it. */
  env: Record<string, string>;
  close(): void;
}

function streamOf(call: Call, id: string, inputTokens: number): string {
  const frame = (choices: object[], usage?: object): string =>
    `data: ${JSON.stringify({ id, object: "chat.completion.chunk", choices, usage })}\n\n`;
  const calling = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = calling
    ? { tool_calls: [{ index: 0, id, type: "function", function: calling }] }
    : { content: "Done." };
  return [
    frame([{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }]),
    frame([{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }]),
    frame([], { prompt_tokens: inputTokens, completion_tokens: 1 }),
    "data: [DONE]\n\n",
  ].join("");
}

/** Serves a script on loopback, as an OpenAI-compatible model. `tokensIn` gives the usage that it reports. */
export async function serveModel(
  script: Script,
  tokensIn: (request: string) => number = () => 1,
): Promise<ScriptedModel> {
  let calls = 0;
  const server = createServer((request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    void text(request).then(async (body) => {
      const stream = streamOf(await script(body), `c${++calls}`, tokensIn(body));
      response.writeHead(200, { "content-type": "text/event-stream" }).end(stream);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    env: { HOLDPOINT_MODEL: "compatible:scripted", HOLDPOINT_MODEL_URL: url },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
