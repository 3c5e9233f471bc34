import { createHash } from "node:crypto";
import { githubRoutes } from "./github-routes";
import { githubState } from "./github-state";
import { describedApi } from "./openapi";
import { matchRoute, pageOf, serveApi, startStorage } from "./stand-in-api";

const ALLOWANCE = 5000;
const HOUR = 3_600_000;

/**
 * A stand-in for GitHub Enterprise Server on loopback, with the one repository "company/project". Each request and each
 * reply is checked against GitHub's description, and `close` throws if one did not fit. Seed it by the functions of
 * `githubState`. With `gitDir`, the heads of pull requests are the branches of that bare repository.
 */
export async function startGitHub({ gitDir = null, now = Date.now, description = "api.github.com" } = {}) {
  const described = describedApi(description);
  const storage = await startStorage();
  const server = await serveApi(handle);
  const state = githubState({ url: server.url, gitDir, now });
  const routes = githubRoutes(state, storage);
  const token = "github_pat_of_a_stand_in_0123456789";
  let [resetAt, used] = [0, 0];

  const github = Object.assign(state, {
    token,
    storage,
    site: { kind: "github" as const, url: server.url },
    repository: { kind: "github" as const, url: server.url, path: state.path },
    environment: () => ({ HOLDPOINT_FORGE: `github:${server.url}`, HOLDPOINT_FORGE_TOKEN: token }),
    /** The requests that GitHub would count against the hourly allowance, which is all but those it answers with 304. */
    counted: 0,
    /** Each as `{ route, status, body }`. In a route, "~" stands for "/repos/{owner}/{repo}". */
    requests: [],
    /** The permissions that the token lacks, such as "checks=read". */
    lacks: new Set<string>(),
    /** Set this to play a classic token. */
    scopes: null,
    /** Images by their paths on the site. They are given only to a request that is signed and has no token. */
    uploads: new Map<string, Buffer>(),
    /** The next request to each of these routes is carried out, but gets no reply. */
    loseReplyTo: new Set<string>(),
    useUpAllowance(seconds: number) {
      [resetAt, used] = [now() + seconds * 1000, ALLOWANCE];
    },
    async close() {
      await Promise.all([storage.close(), server.close()]);
    },
  });

  function answer(route, request) {
    const [needs, respond] = routes[route];
    if (request.headers.authorization !== `Bearer ${token}`)
      return { status: 401, body: { message: "Bad credentials" } };
    if (used >= ALLOWANCE) return { status: 403, body: { message: "API rate limit exceeded for user ID 1." } };
    if (request.owner && `${request.owner}/${request.repo}` !== state.path) return null;
    const headers = needs ? { "x-accepted-github-permissions": needs } : {};
    if (needs?.split("; ").every((permission) => github.lacks.has(permission)))
      return { status: 403, headers, body: { message: "Resource not accessible by personal access token" } };
    const reply = respond(request);
    return reply && { ...reply, headers: { ...headers, ...reply.headers } };
  }

  function handle({ method, url, headers, body }, response) {
    if (!url.pathname.startsWith("/api/v3/")) {
      const upload = url.searchParams.has("jwt") && !headers.authorization && github.uploads.get(url.pathname);
      return upload ? response.writeHead(302, { location: storage.put(upload) }).end() : response.writeHead(404).end();
    }
    const whole = (route: string): string => route.replace("~", "/repos/{owner}/{repo}");
    const match = matchRoute(Object.keys(routes).map(whole), method, url.pathname.slice("/api/v3".length));
    const route = match.route.replace("/repos/{owner}/{repo}", "~");
    const parameters = { ...match.parameters, ...Object.fromEntries(url.searchParams) };
    described.checkRequest(match.route, parameters, body);
    if (!headers["user-agent"]) throw new Error("GitHub refuses a request that has no User-Agent.");
    if (now() >= resetAt) [resetAt, used] = [now() + HOUR, 0];

    const reply = answer(route, { ...parameters, headers, body }) ?? { status: 404, body: { message: "Not Found" } };
    const page = reply.list && pageOf(reply.list, url, 30);
    const listed = reply.within ? { total_count: reply.list.length, [reply.within]: page.entries } : page?.entries;
    const given = JSON.stringify(listed ?? reply.body ?? null);
    const etag = `W/"${createHash("sha1").update(given).digest("hex")}"`;
    const isRead = method === "GET" && !reply.status;
    const status = isRead && headers["if-none-match"] === etag ? 304 : (reply.status ?? 200);
    const json = status === 304 || status === 302 ? undefined : described.reply(match.route, status, JSON.parse(given));
    if (status !== 304) [github.counted, used] = [github.counted + 1, used + 1];
    github.requests.push({ route, status, body });
    if (github.loseReplyTo.delete(route)) return response.destroy();

    response.writeHead(status, {
      ...reply.headers,
      ...(status !== 304 && page?.headers),
      ...(isRead && { etag }),
      ...(github.scopes !== null && { "x-oauth-scopes": github.scopes }),
      date: new Date(now()).toUTCString(),
      "content-type": "application/json; charset=utf-8",
      "x-ratelimit-limit": ALLOWANCE,
      "x-ratelimit-remaining": Math.max(0, ALLOWANCE - used),
      "x-ratelimit-reset": Math.ceil(resetAt / 1000),
    });
    response.end(json === undefined ? undefined : JSON.stringify(json));
  }

  return github;
}
