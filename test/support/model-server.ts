import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "./listen";
import { PROTOCOLS } from "./wire-protocols";

export const MODEL_KEY = "sk-test-0123456789abcdef";

/** A reply that calls one tool. */
export const call = (name, input = {}, text = "") => ({ text, calls: [{ name, input }] });
export const plan = (...files) => call("submit_plan", { summary: "Make the change.", files, steps: ["Edit", "Check"] });
export const edit = (path, old_content, new_content) => call("edit_file", { path, old_content, new_content });
export const write = (path, content) => call("write_file", { path, content });
export const command = (text) => call("run_command", { command: text });
export const finish = (summary = "Made the change.", subject = undefined) => call("finish", { summary, subject });
export const answer = (text) => call("answer", { text });
/** The reply to a request for a commit message, or for a summary of the conversation. A script may leave these out. */
export const aside = (text) => ({ text, aside: true });

/** A reply that is held back until `release` is called. `reached` settles when it has been asked for. */
export function held(reply) {
  const gate = {};
  const released = new Promise((resolve) => (gate.release = resolve));
  gate.reached = new Promise((resolve) => {
    gate.reply = () => {
      resolve();
      return released.then(() => reply);
    };
  });
  return gate;
}

/** What such a request gets if the script has nothing for it. */
const UNSCRIPTED = {
  "You write the commit message": { status: 400, message: "No commit message is scripted" },
  "Reply with the summary alone": { text: "I have read on." },
  "generate a very short title": { text: '{"title":"A task"}' },
};

/**
 * A scripted model behind all four providers' real protocols, on loopback. Each request takes the script's next entry:
 * a reply, `{ status, headers }` for an HTTP error, or a function that gives either. `cutAfter` ends a stream early,
 * and `drop` closes the connection unanswered.
 */
export async function startModelServer() {
  const script = [];
  const requests = [];
  const asides = [];
  const served = { input: 0, output: 0 };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const protocol = PROTOCOLS.find(({ path }) => path.test(request.url));
    const body = await json(request);
    const refuse = (status, message, headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify({ type: "error", error: { type: "error", code: status, status: "ERROR", message } }));
    if (!protocol) return refuse(404, "No such route");
    const key = protocol.key(request.headers);
    if (key !== MODEL_KEY) return refuse(401, `Incorrect API key provided: ${key}`);

    const text = JSON.stringify(body);
    const [, unscripted] = Object.entries(UNSCRIPTED).find(([words]) => text.includes(words)) ?? [];
    (unscripted ? asides : requests).push(body);
    const entry = (unscripted && !script[0]?.aside ? unscripted : script.shift()) ?? {
      status: 400,
      message: "The test's script has run out",
    };
    const reply = typeof entry === "function" ? await entry(body) : entry;
    if (reply.drop) return response.destroy();
    if (reply.status) return refuse(reply.status, reply.message ?? "Scripted failure", reply.headers);

    const calls = (reply.calls ?? []).map((toolCall, index) => ({
      id: `call_${requests.length}_${index}`,
      ...toolCall,
    }));
    const { usage = { input: 1000, cached: 0, output: 100 } } = reply;
    served.input += usage?.input ?? 0;
    served.output += usage?.output ?? 0;
    const frames = protocol.frames({ ...reply, usage, calls });
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const [index, frame] of frames.slice(0, reply.cutAfter).entries()) {
      if (index === reply.pause?.atFrame) await reply.pause.until;
      response.write(
        `${frame.type ? `event: ${frame.type}\n` : ""}data: ${typeof frame === "string" ? frame : JSON.stringify(frame)}\n\n`,
      );
    }
    response.end();
  });
  const { url, close } = await listen(server);
  return {
    url,
    close,
    requests,
    asides,
    /** The tokens of all its replies since `play`. */
    served,
    /** Replaces what is left of the script. */
    play(...replies) {
      script.splice(0, script.length, ...replies);
      requests.length = asides.length = served.input = served.output = 0;
    },
    /** Everything that request number `index` told the model, as text. Negative counts from the end. */
    prompt: (index = -1) =>
      requests
        .at(index)
        .messages.map(({ content }) => content ?? "")
        .join("\n"),
    env: { HOLDPOINT_MODEL: "compatible:scripted", HOLDPOINT_MODEL_URL: `${url}/v1`, HOLDPOINT_MODEL_KEY: MODEL_KEY },
  };
}
