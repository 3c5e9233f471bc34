// The least of an agent that speaks the Agent Client Protocol. It starts in a moment, where a real one takes seconds.
// It asks the scripted model through the gateway, and has these tools: shell, own (a tool of Holdpoint's), todo and do.
import { exec, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { text as textOf } from "node:stream/consumers";

function peer(input, output, handlers = {}) {
  const waiting = new Map();
  const send = (message) => output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  createInterface(input).on("line", async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return waiting.get(id)?.(result);
    try {
      const answer = await handlers[method](params);
      if (id !== undefined) send({ id, result: answer });
    } catch (error) {
      send({ id, error: { code: -32603, message: error.message } });
    }
  });
  const ask = (method, params, id = randomUUID()) =>
    new Promise((resolve) => {
      waiting.set(id, resolve);
      send({ id, method, params });
    });
  return { send, ask };
}

let sessionId, messages, server, mcp, cancel;
const file = () => `${process.env.HOME}/${sessionId}.json`;
const tell = (update) => client.send({ method: "session/update", params: { sessionId, update } });
const say = (text) => tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
function remember(role, content) {
  messages.push({ role, content });
  writeFileSync(file(), JSON.stringify(messages));
}

async function askModel() {
  const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key, HOLDPOINT_GATEWAY_MODEL: model } = process.env;
  const tools = [{ type: "function", function: { name: "shell", parameters: {} } }];
  const asked = request(`${url}/chat/completions`, { method: "POST", headers: { authorization: `Bearer ${key}` } });
  const [reply] = await once(asked.end(JSON.stringify({ model, stream: true, messages, tools })), "response");
  const body = await textOf(reply);
  // Like some real agents, it reports an error as a finished turn.
  if (reply.statusCode !== 200) return { text: body };
  const deltas = [...body.matchAll(/^data: (\{.*)/gm)].flatMap(([, data]) => JSON.parse(data).choices[0]?.delta ?? []);
  const pieces = deltas.flatMap(({ tool_calls: calls }) => calls?.[0].function ?? []);
  const input = pieces.map((piece) => piece.arguments).join("");
  return { text: deltas.map(({ content }) => content ?? "").join(""), name: pieces[0]?.name, input };
}

const TOOLS = {
  async shell({ command }) {
    const toolCall = { toolCallId: randomUUID(), title: command, kind: "execute", rawInput: { command } };
    tell({ sessionUpdate: "tool_call", ...toolCall });
    const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
    const { outcome } = await client.ask("session/request_permission", { sessionId, toolCall, options });
    if (outcome.optionId !== "yes") return new Promise(() => {});
    const [failed, output] = await new Promise((resolve) =>
      exec(command, (error, ...said) => resolve([error, said.join("")])),
    );
    const status = failed ? "failed" : "completed";
    tell({ sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status, rawOutput: output });
    return output;
  },
  async own({ name, input }) {
    if (!mcp) {
      const child = spawn(server.command, server.args);
      mcp = peer(child.stdout, child.stdin);
      const clientInfo = { name: "stand-in", version: "1" };
      await mcp.ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
      mcp.send({ method: "notifications/initialized" });
    }
    if (!name) return (await mcp.ask("tools/list", {})).tools.map((tool) => tool.name).join();
    return (await mcp.ask("tools/call", { name, arguments: input })).content[0].text;
  },
  todo: ({ entries }) => tell({ sessionUpdate: "plan", entries }),
  do: ({ code }) => eval(code),
};

async function work() {
  for (;;) {
    const { text, name, input } = await askModel();
    if (!cancel) return "cancelled";
    if (text) say(text);
    remember("assistant", text || input);
    if (!name) return "end_turn";
    remember("user", `Result: ${await TOOLS[name](JSON.parse(input))}`);
  }
}

const client = peer(process.stdin, process.stdout, {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, promptCapabilities: { image: true } },
  }),
  "session/new"({ mcpServers }) {
    [sessionId, messages, server] = [randomUUID(), [], mcpServers[0]];
    return { sessionId };
  },
  "session/load"(params) {
    [sessionId, server] = [params.sessionId, params.mcpServers[0]];
    messages = JSON.parse(readFileSync(file(), "utf8"));
    say("All that was said before.");
    return {};
  },
  async "session/prompt"({ prompt }) {
    remember("user", prompt.map(({ text, mimeType, data }) => text ?? `[${mimeType} ${data}]`).join("\n"));
    const cancelled = new Promise((resolve) => (cancel = () => resolve("cancelled")));
    return { stopReason: await Promise.race([work(), cancelled]) };
  },
  "session/cancel"() {
    cancel?.();
    cancel = null;
  },
});
process.stdin.on("end", () => process.exit());
