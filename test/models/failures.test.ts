import { createServer } from "node:http";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { proxyFor } from "../../server/config/proxy";
import { retryDelay } from "../../server/core/run/retry";
import { listen } from "../support/listen";
import { chunk, startProvider } from "./provider";

const [CLAUDE, GPT, GEMINI, OTHER] = [
  "anthropic:claude-sonnet-5-5",
  "openai:gpt-6.1-sol",
  "google:gemini-3.8-flash",
  "compatible:m",
];

const failure = async (model, reply) => (await startProvider({ answer: () => reply })).ask(model);
const refusal = (status, message, more) => ({
  status,
  body: { type: "error", error: { type: "error", message, ...more } },
});
const google = (message, ...details) => refusal(429, message, { code: 429, status: "RESOURCE_EXHAUSTED", details });

/** The whole minutes that a run would wait if this failure never cleared. */
function patience(failed) {
  let waited = 0;
  for (const failures = [failed]; retryDelay(failures) !== null; failures.push(failed)) waited += retryDelay(failures);
  return Math.floor(waited / 60_000);
}

test.each([
  [CLAUDE, refusal(529, "Overloaded")],
  [CLAUDE, { ...refusal(529, "Overloaded"), headers: { "retry-after": "1" } }],
  [CLAUDE, { frames: [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }] }],
  [GEMINI, refusal(503, "The model is overloaded.")],
  [GPT, { status: 502, body: "<html>Bad gateway</html>" }],
  [OTHER, { frames: [chunk({ content: "I" }), { error: { code: 502, message: "Provider returned error" } }] }],
])("an outage of %s is waited out for ten minutes (%#)", async (model, reply) => {
  expect(patience(await failure(model, reply))).toBe(10);
});

test("so is a connection that is cut, before the reply or in it", async () => {
  const inReply = (response) => response.writeHead(200).write(": hello\n\n", () => response.destroy());
  for (const cut of [(response) => response.destroy(), inReply]) {
    const provider = await startProvider({ answer: (_, response) => void cut(response) });

    expect(patience(await provider.ask(OTHER))).toBe(10);
  }
});

test("a wrong address fails soon, but a server that has answered is waited for", async () => {
  const provider = await startProvider({ answer: (_, response) => void response.setHeader("connection", "close") });
  await provider.ask(OTHER);
  await provider.close();
  // A connection that was kept open fails in another way.
  const refused = async (request) => {
    const failed = await provider.ask(OTHER, request);
    return failed.message.includes("dropped") ? refused(request) : failed;
  };

  const unknown = await refused({ cacheKey: "another run" });

  expect([unknown.message, patience(unknown)]).toEqual([expect.stringContaining("can't be reached"), 0]);
  expect(patience(await refused())).toBe(10);
});

test.each([
  [GPT, refusal(429, "You exceeded your current quota", { code: "insufficient_quota" }), "no credit"],
  [GPT, refusal(429, "Request too large for gpt-6.1-sol on tokens per min (TPM): Limit 30000"), "tokens a minute"],
  [OTHER, refusal(413, "Request too large for model `m` on tokens per minute (TPM): Limit 8000"), "tokens a minute"],
  [OTHER, refusal(402, "This request requires more credits"), "no credit"],
  [CLAUDE, refusal(429, "No.", { details: { error_code: "enforced_spend_limit_reached" } }), "spending limit"],
  [CLAUDE, refusal(400, "Your credit balance is too low to access the Anthropic API."), "no credit"],
  [GEMINI, google("You exceeded your quota.\n* Quota exceeded for metric: requests, limit: 0, model: x"), "no quota"],
  [GEMINI, google("Quota exceeded", { violations: [{ quotaId: "GenerateRequestsPerDayPerProject" }] }), "for the day"],
  [OTHER, { status: 429, body: [google("Quota exceeded, limit: 0").body] }, "no quota for the model (Quota exceeded"],
  [
    OTHER,
    refusal(400, "Provider returned error", { metadata: { raw: '{"error":{"message":"Bad tool"}}' } }),
    "(Bad tool)",
  ],
])("what never clears stops %s at once, with the cause (%#)", async (model, reply, words) => {
  expect(await failure(model, reply)).toMatchObject({ cause: "fatal", message: expect.stringContaining(words) });
});

test.each([
  [GEMINI, google("limit: 10", { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "37.5s" }), 37_500],
  [GPT, { ...refusal(429, "Rate limit reached"), headers: { "retry-after-ms": "250", "retry-after": "1" } }, 250],
  [OTHER, { frames: [{ error: { code: 429, message: "Slow down" } }] }, null],
])("a rate limit of %s is waited out for as long as it says", async (model, reply, retryAfterMs) => {
  expect(await failure(model, reply)).toMatchObject({ cause: "rate_limit", retryAfterMs });
});

test.each([
  refusal(400, "Provider returned error", { metadata: { raw: '{"error":{"message":"prompt is too long: 9 > 8"}}' } }),
  { frames: [{ error: { code: 400, message: "Provider returned error", metadata: { raw: "prompt is too long" } } }] },
  refusal(400, "Please reduce the length of the messages or completion."),
])("an overflow is known however it is put (%#)", async (reply) => {
  expect((await failure(OTHER, reply)).cause).toBe("overflow");
});

test.each([
  [OTHER, refusal(400, "Failed to call a function.", { code: "tool_use_failed" })],
  [OTHER, refusal(500, "error parsing tool call: raw='{'")],
  [
    GEMINI,
    { frames: [{ candidates: [{ content: { parts: [{ text: "Done" }] }, finishReason: "MALFORMED_FUNCTION_CALL" }] }] },
  ],
])("a call that the server of %s can't parse is the model's to correct (%#)", async (model, reply) => {
  expect(await failure(model, reply)).toMatchObject({ type: "model.replied", parts: [] });
});

describe("a reply that never ends", () => {
  const dripping = (line) =>
    startProvider({
      answer(_, response) {
        response.writeHead(200, { "content-type": "text/event-stream" });
        const drip = setInterval(() => response.write(`${line}\n\n`), 2);
        response.on("close", () => clearInterval(drip));
      },
    });
  const data = (content) => `data: ${JSON.stringify(chunk({ content }))}`;

  test.each([": keep-alive", data(""), data(" ")])("fails if it is only %s", async (line) => {
    expect(await (await dripping(line)).ask(OTHER, { silenceMs: 50 })).toMatchObject({
      cause: "transient",
      message: expect.stringContaining("sent nothing"),
    });
  });

  test("is cut by the caller's signal", async () => {
    const stop = new AbortController();
    const onText = (text) => text.length > 2 && stop.abort(new Error("Time is up"));

    await expect((await dripping(data("a"))).ask(OTHER, { signal: stop.signal, onText })).rejects.toThrow("Time is up");
  });
});

describe("a proxy", () => {
  /** Leads every tunnel to this port, or else refuses it. */
  async function startProxy(port) {
    const tunnels = [];
    const server = createServer().on("connect", ({ url, headers }, socket) => {
      tunnels.push([url, headers["proxy-authorization"]]);
      onTestFinished(() => socket.destroy());
      socket.on("error", () => {});
      if (!port) return socket.end("HTTP/1.1 407 Who are you?\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
    });
    const { url, close } = await listen(server);
    onTestFinished(close);
    return { tunnels, url: url.replace("//", "//me:secret@") };
  }

  test("carries the requests, with its password", async () => {
    const provider = await startProvider();
    const proxy = await startProxy(provider.port);
    const env = { HTTP_PROXY: proxy.url, HOLDPOINT_MODEL_URL: "http://models.invalid:81/v1" };

    expect(await provider.ask(OTHER, { env })).toMatchObject({ parts: [{ text: "OK" }] });
    expect(proxy.tunnels[0]).toEqual(["models.invalid:81", `Basic ${btoa("me:secret")}`]);
  });

  test("that refuses is named, without its password", async () => {
    const proxy = await startProxy();
    const env = { HTTPS_PROXY: proxy.url, ANTHROPIC_BASE_URL: "https://models.invalid" };

    const { cause, message } = await (await startProvider()).ask(CLAUDE, { env });

    expect([cause, proxy.tunnels[0][0]]).toEqual(["fatal", "models.invalid:443"]);
    expect(message).toMatch(/proxy at 127\.0\.0\.1:\d+ \(407\)/);
  });

  test.each([
    ["https://api.example.com/v1", {}, true],
    ["https://api.example.com/v1", { NO_PROXY: "other.org, example.com" }, false],
    ["https://api.example.com/v1", { no_proxy: ".example.com:443" }, false],
    ["https://api.example.com/v1", { NO_PROXY: "*" }, false],
    ["https://api.example.com/v1", { NO_PROXY: "ample.com,,example.com:8443" }, true],
    ["http://api.example.com/v1", {}, false],
    ["https://localhost:8080/v1", {}, false],
    ["https://127.0.0.1/v1", {}, false],
    ["https://[::1]/v1", {}, false],
  ])("for %s with %j is used: %s", (url, env, isUsed) => {
    expect(proxyFor({ https_proxy: "proxy:3128", ...env }, url)).toBe(isUsed ? "http://proxy:3128/" : null);
  });
});
