import { once } from "node:events";
import { get } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startHoldpoint } from "../support/holdpoint";
import { QUICK } from "../support/scripts";

let app, cookie;
beforeAll(async () => {
  app = await startHoldpoint({ files: QUICK, dashboard: true });
  cookie = (await request(app.server.signInLink)).headers["set-cookie"][0];
});
afterAll(() => app.close());

/** Not `fetch`, which lets no caller set the Host. */
async function request(path, headers = {}) {
  const [response] = await once(get(new URL(path, app.server.url), { headers }), "response");
  response.destroy();
  return response;
}

const STREAM = `/api/trpc/runs.watch?input=${encodeURIComponent('{"cursors":""}')}`;

describe.each(["/", "/icon.svg", "/api/trpc/projects.list", STREAM, "/api/history.csv"])("%s", (path) => {
  const status = async (headers) => (await request(path, headers)).statusCode;

  test("is served with the sign-in link's cookie, and refused without it", async () => {
    expect(await status({ cookie })).toBe(200);
    expect(await status({})).toBe(401);
    expect(await status({ cookie: cookie.replace("=", "=x") })).toBe(401);
    expect(await status({ authorization: "Bearer a-guess" })).toBe(401);
  });

  test("is refused for a foreign Origin or Host, even with the cookie", async () => {
    expect(await status({ cookie, origin: app.server.url })).toBe(200);
    for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"])
      expect(await status({ cookie, origin })).toBe(403);
    expect(await status({ cookie, host: `other.example:${app.server.port}` })).toBe(403);
  });
});

test("the link's token is swapped for a cookie that scripts can't read, and a wrong one for nothing", async () => {
  const token = new URL(app.server.signInLink).searchParams.get("token");
  expect(cookie).toMatch(/HttpOnly.*SameSite=Lax/);
  expect(cookie).not.toContain(token);

  const refused = await request("/sign-in?token=a-guess");
  expect([refused.statusCode, refused.headers["set-cookie"]]).toEqual([401, undefined]);
});

test.each(["/sign-in", "/join", "/account", "/workers"])("%s is a team's page, and leads home", async (path) => {
  const { statusCode, headers } = await request(path, { cookie });
  expect([statusCode, headers.location]).toEqual([303, "/"]);
});

test("a command can't be given by following a link", async () => {
  expect((await request("/api/trpc/runs.tryExample", { cookie })).statusCode).toBe(405);
  expect(await app.api.runs.list.query({})).toEqual([]);
});
