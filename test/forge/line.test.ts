import { createServer } from "node:http";
import { Server as Proxy } from "proxy-chain";
import { expect, onTestFinished, test, vi } from "vitest";
import { KnownAnswers } from "../../server/landing/forge/known-answers";
import { apiAddress, ForgeLine } from "../../server/landing/forge/line";
import { openForge } from "../../server/landing/forge/open";
import { systemClock } from "../../server/system/clock";
import { steppedClock } from "../support/forge-line";
import { listen } from "../support/listen";

const TOKEN = "a-token-of-these-tests-0123456789";
const NOON = "Thu, 01 Jan 2026 12:00:00 GMT";
const AT_NOON = Date.parse(NOON) / 1000;

/** Gives each reply in turn, and the last from then on. One is `[status, headers, body]`, or a function of the response. */
async function serve(...replies) {
  const asked = [];
  const server = await listen(
    createServer((request, response) => {
      asked.push({ method: request.method, path: request.url, ...request.headers });
      const reply = replies.length > 1 ? replies.shift() : replies[0];
      if (typeof reply === "function") return reply(response);
      const [status, headers, body = {}] = reply;
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    }),
  );
  onTestFinished(server.close);
  return { ...server, asked };
}

function lineTo({ url }, { kind = "github", ...options } = {}) {
  const clock = steppedClock();
  const line = new ForgeLine({ site: { kind, url }, token: TOKEN, proxyFor: () => null, clock, ...options });
  const get = (route = "thing") => line.fetch(`${line.api}/${route}`);
  return { line, clock, get, post: () => line.fetch(`${line.api}/thing`, { method: "POST", body: "{}" }) };
}

const tokensAt = ({ asked }) => asked.map(({ authorization }) => authorization === `Bearer ${TOKEN}`);

test.each([
  ["github", "https://github.com", "https://api.github.com"],
  ["github", "https://company.ghe.com", "https://api.company.ghe.com"],
  ["github", "https://github.com.example", "https://github.com.example/api/v3"],
  ["gitlab", "https://example.com:8443/gitlab", "https://example.com:8443/gitlab/api/v4"],
  ["gitea", "http://example.com", "http://example.com/api/v1"],
])("the API of %s at %s is at %s", (kind, url, api) => {
  expect(apiAddress({ kind, url })).toBe(api);
});

test("the token follows a redirect at home, and nothing goes to another origin", async () => {
  const other = await serve([200]);
  const home = await serve([301, { location: "/renamed" }], [200], [302, { location: `${other.url}/x` }]);
  const { line, get } = lineTo(home);
  await get();
  await expect(get()).rejects.toThrow(`redirects to ${other.url}`);
  await expect(line.fetch(`${other.url}/x`)).rejects.toThrow(/is not the API/);
  expect([home.asked[1].path, tokensAt(home), other.asked]).toEqual(["/renamed", [true, true, true], []]);
});

test("a download leaves the token behind for good once it has left", async () => {
  const home = await serve((response) => response.writeHead(302, { location: other.url }).end(), [200, {}, "file"]);
  const other = await serve([302, { location: `${home.url}/api/v3/user` }]);
  expect(await lineTo(home).line.log("log")).toBe("file");
  expect([tokensAt(home), tokensAt(other)]).toEqual([[true, false], [false]]);
});

test("a write is repeated only by a redirect that keeps its method, and redirects have an end", async () => {
  const home = await serve([307, { location: "/renamed" }], [201], [301, { location: "/renamed" }]);
  const { get, post } = lineTo(home);
  await post();
  await expect(post()).rejects.toThrow(/has moved/);
  expect(home.asked.map(({ method }) => method)).toEqual(["POST", "POST", "POST"]);
  await expect(get()).rejects.toThrow(/without end/);
});

test.each(["github", "gitlab"])("on %s, a next page at another origin is asked of this one", async (kind) => {
  const other = await serve([200, {}, []]);
  const link = { link: `<${other.url}/issues?page=2>; rel="next"` };
  const home = await serve([200, link, []], [200, {}, []], [200, link, []]);
  const forge = await openForge({ kind, url: home.url, path: "a/b" }, lineTo(home, { kind }).line);
  expect(await forge.openIssues()).toEqual([]);
  expect([home.asked[1].path, other.asked]).toEqual([expect.stringMatching(/^\/api\/.*issues\?page=2$/), []]);
  await expect(forge.openIssues()).rejects.toThrow(/has no end/);
});

test.each(["github", "gitlab", "gitea"])("a server that is no %s is named as the cause", async (kind) => {
  const home = await serve([200, { "content-type": "text/html" }, "<h1>Sign in</h1>"]);
  const forge = await openForge({ kind, url: home.url, path: "a/b" }, lineTo(home, { kind }).line);
  await expect(forge.account()).rejects.toThrow(/did not answer as Git.*HOLDPOINT_FORGE/);
  await expect(forge.openIssues()).rejects.toThrow(/did not answer as Git/);
});

test("the token is hidden in answers and errors, and a malformed one is not sent", async () => {
  const home = await serve([200, { "x-echo": TOKEN }, { body: TOKEN }], [422, {}, { message: `Bad ${TOKEN}` }]);
  const { get } = lineTo(home);
  const response = await get();
  expect([response.headers.get("x-echo"), await response.json()]).toEqual(["[hidden]", { body: "[hidden]" }]);
  await expect(get()).rejects.toThrow('It says: "Bad [hidden]"');
  const error = await lineTo(home, { token: `${TOKEN}\nmore` })
    .get()
    .catch((error) => error);
  expect([error.fault, error.message.includes(TOKEN), home.asked.length]).toEqual(["token", false, 2]);
});

const ACCEPTED = { "x-accepted-github-permissions": "issues=write; pull_requests=write" };
test.each([
  [[401], "token", /127\.0\.0\.1:\d+ is missing, wrong or expired/],
  [[403, ACCEPTED, { message: "Resource not accessible by integration" }], "permission", /permission "issues=write"/],
  [[403, ACCEPTED, { message: "Repository was archived" }], "permission", /does not allow POST.*archived/],
  [[403, { "x-github-sso": "required" }], "permission", /single sign-on/],
  [
    [403, {}, { message: "token does not have at least one of required scope(s): [write:issue]" }],
    "permission",
    /permission "write:issue"/,
  ],
  [[403, {}, { error: "insufficient_scope", scope: "read_api api" }], "permission", /permission "api"/],
  [[404], "not_found", /found nothing for POST \/api\/v3\/thing/],
  [[400, {}, { message: { title: ["is too long"] } }], "refused", /title is too long/],
  [[502, {}, "<h1>Bad gateway</h1>"], "outage", /error 502. Try again later.$/],
  [(response) => response.destroy(), "outage", /connection to 127\.0\.0\.1:\d+ failed/],
])("%j is the fault %s, and the write is not repeated", async (reply, fault, message) => {
  const home = await serve(reply);
  await expect(lineTo(home).post()).rejects.toMatchObject({ fault, message: expect.stringMatching(message) });
  expect(home.asked).toHaveLength(1);
});

test.each([
  [[429, { "retry-after": "7" }], 7000],
  [[429, { "retry-after": "Thu, 01 Jan 2026 12:00:09 GMT", date: NOON }], 9000],
  [[429, { "ratelimit-reset": AT_NOON + 11, date: NOON }], 11_000],
  [[429], 60_000],
  [[403, { "retry-after": "5" }], 5000],
  [[403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": AT_NOON + 13, date: NOON }], 13_000],
  [[403, { "x-ratelimit-reset": AT_NOON + 999 }, { message: "You have exceeded a secondary rate limit." }], 60_000],
])("%j is waited out for %i ms", async (reply, ms) => {
  const { post, clock } = lineTo(await serve(reply, [201]));
  expect((await post()).status).toBe(201);
  expect(clock.slept).toEqual([ms]);
});

test("a long limit says until when, and nothing is sent until then", async () => {
  const home = await serve([429, { "retry-after": "600" }], [200]);
  const { get, clock } = lineTo(home);
  clock.pass(Date.parse(NOON) - clock.now());
  for (const ms of [300_000, 300_000]) {
    await expect(get()).rejects.toMatchObject({ fault: "rate_limit", message: expect.stringContaining("12:10 UTC") });
    clock.pass(ms);
  }
  expect(home.asked).toHaveLength(1);
  expect([(await get()).status, clock.slept]).toEqual([200, []]);
});

test("a limit that is met again and again is given up on", async () => {
  const home = await serve([429, { "retry-after": "1" }]);
  await expect(lineTo(home).get()).rejects.toMatchObject({ fault: "rate_limit" });
  expect(home.asked).toHaveLength(3);
});

test("an unchanged answer is given again, and is not counted", async () => {
  const home = await serve([200, { etag: '"1"' }, { count: 1 }], [304], [200, { etag: '"2"' }, { count: 2 }], [304]);
  const { line, get } = lineTo(home);
  for (const count of [1, 1, 2, 2]) expect(await (await get()).json()).toEqual({ count });
  expect(home.asked.map((request) => request["if-none-match"])).toEqual([undefined, '"1"', '"1"', '"2"']);
  expect(line.counted).toBe(2);
});

test("the answers used longest ago make room", () => {
  const known = new KnownAnswers(250_000);
  const answer = { status: 200, headers: new Headers({ etag: "1" }), bytes: Buffer.alloc(100_000) };
  for (const key of ["a", "b", "a", "c"]) if (!known.get(key)) known.keep(key, new URL("http://example.com"), answer);
  expect(["a", "b", "c"].filter((key) => known.get(key))).toEqual(["a", "c"]);
});

test("a large file is refused, and a large log loses its start", async () => {
  const { line } = lineTo(await serve([200, {}, `${"A line of the log\n".repeat(200_000)}The end`]));
  await expect(line.download(`${line.api}/file`, { mostBytes: 1024 ** 2 })).rejects.toThrow(/more than 1 MB/);
  const log = await line.log("log");
  expect([log.slice(0, 6), log.slice(-7), Math.round(log.length / 1024)]).toEqual(["A line", "The end", 1024]);
});

test("an answer that stalls is given up on", async () => {
  const { get } = lineTo(await serve((response) => response.writeHead(200).write("{")), { patienceMs: 50 });
  await expect(get()).rejects.toMatchObject({ fault: "outage", message: expect.stringContaining("no answer within") });
});

test("closing ends a request and a wait", async () => {
  const home = await serve(() => {}, [429, { "retry-after": "60" }]);
  const sleep = vi.fn(systemClock.sleep);
  const { line, get } = lineTo(home, { clock: { ...systemClock, sleep } });
  const ended = Promise.allSettled([get(), get()]);
  await vi.waitUntil(() => sleep.mock.calls.length > 0, { timeout: 60_000, interval: 5 });
  line.close();
  expect((await ended).map(({ reason }) => reason.message)).toEqual(Array(2).fill(expect.stringContaining("closed")));
});

test("requests go through the proxy for their address", async () => {
  const home = await serve([200]);
  const tunnels = [];
  const prepareRequestFunction = ({ hostname, port }) => tunnels.push(`http://${hostname}:${port}`) && {};
  const proxy = new Proxy({ host: "127.0.0.1", port: 0, prepareRequestFunction });
  await proxy.listen();
  onTestFinished(() => proxy.close(true));
  await lineTo(home, { proxyFor: () => `http://127.0.0.1:${proxy.port}` }).get();
  expect([tunnels, tokensAt(home)]).toEqual([[home.url], [true]]);
});
