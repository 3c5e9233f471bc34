import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { addPerson } from "../support/accounts";
import { cheapGate, instantClock } from "../support/cheap-parts";
import { GUEST_BOOK } from "../support/guest-book";
import { startHoldpoint } from "../support/holdpoint";
import { canTestContainment, ON_POSTGRES } from "../support/machine";
import { STOP, writing } from "../support/scripts";

describe.runIf(canTestContainment())("a preview", () => {
  let app;
  let ahead = 0;
  beforeAll(async () => {
    const clock = { ...instantClock(), now: () => Date.now() + ahead };
    app = await startHoldpoint({ files: GUEST_BOOK, parts: { gate: cheapGate(), clock } });
  });
  afterEach(() => app.reset());
  afterAll(() => app.close());

  const review = (title) => app.run(writing({ "title.txt": title }));
  const until = ({ id }, state) =>
    vi.waitUntil(
      async () => {
        const status = await app.api.previews.status.query({ runId: id });
        return status.state === state && status;
      },
      { timeout: 60_000, interval: 20 },
    );
  async function start(run, state = "running") {
    await app.api.previews.start.mutate({ runId: run.id });
    return until(run, state);
  }

  /** Sends it to the test's own server, whatever the host name in the address. */
  function send(address, { body, ...options } = {}) {
    const { host, pathname, search } = new URL(address);
    const headers = { host, ...options.headers };
    return request(app.server.url + pathname + search, { method: body ? "POST" : "GET", headers, agent: false }).end(
      body,
    );
  }
  async function ask(address, options) {
    const [response] = await once(send(address, options), "response");
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  /** What a browser does at "Open the preview". */
  async function open({ id }, headers = app.headers) {
    const link = (await ask(`${app.server.url}/api/previews/${id}`, { headers })).headers.location;
    const { origin } = new URL(link);
    const [cookie] = (await ask(link)).headers["set-cookie"][0].split(";");
    const withPass = (options) => ({ ...options, headers: { cookie, ...options?.headers } });
    const upgrade = { connection: "upgrade", upgrade: "websocket", origin };
    return {
      ...{ link, origin, cookie },
      ask: (path, options) => ask(origin + path, withPass(options)),
      socket: async () => (await once(send(origin, withPass({ headers: upgrade })), "upgrade"))[1].resume(),
    };
  }

  test("serves the gated change, with forms, cookies and WebSockets, and ends with its review", async () => {
    const run = await review("Our guests");
    const [status, again] = await Promise.all([start(run), start(run)]);
    const preview = await open(run);
    const { origin, cookie } = preview;

    expect(again).toEqual(status);
    expect(origin).toMatch(/^http:\/\/p[0-9a-f]{32}\.localhost:\d+$/);
    expect((await preview.ask("/")).text).toContain("<h1>Our guests</h1>");
    expect(await app.api.previews.log.query({ runId: run.id })).toBe("$ node server.mjs\nThe guest book is open\n");

    const signed = await preview.ask("/sign", { body: "guest=Guest", headers: { origin } });
    expect(signed).toMatchObject({ status: 303, headers: { location: `${origin}/`, "set-cookie": ["guest=Guest"] } });
    expect(signed.headers).not.toHaveProperty("x-accel-redirect");

    const large = "0123456789".repeat(150_000);
    const cookies = `guest=Guest; ${cookie}; holdpoint.session_token=secret`;
    const echo = JSON.parse((await preview.ask("/echo", { body: large, headers: { cookie: cookies } })).text);
    expect([echo.body === large, echo.headers.cookie]).toEqual([true, "guest=Guest"]);
    expect((await preview.ask("/odd")).status).toBe(502);

    const socket = await preview.socket();
    let heard = "";
    socket.on("data", (bytes) => (heard += bytes)).write("Hello");
    await vi.waitUntil(() => heard.endsWith("Hello"), { timeout: 60_000 });

    app.model.play(STOP);
    await Promise.all([app.answer(run, "revise", { note: "Another title" }), once(socket, "close")]);
    await until(run, "off");
    expect((await preview.ask("/")).status).toBe(502);
    await expect(start(run)).rejects.toThrow("waits for its review");
  });

  test("is open only to a browser that the dashboard has sent, and serves none of the dashboard's routes", async () => {
    const runs = [await review("One"), await review("Two")];
    await Promise.all(runs.map((run) => start(run)));
    const [one, two] = [await open(runs[0]), await open(runs[1])];
    const statusOf = async (...given) => (await ask(...given)).status;

    expect(await statusOf(`${app.server.url}/api/previews/${runs[0].id}`)).toBe(401);
    const fromLink = `holdpoint-preview=${new URL(one.link).searchParams.get("pass")}`;
    for (const headers of [{}, app.headers, { cookie: two.cookie }, { cookie: `${one.cookie}x` }, { cookie: fromLink }])
      expect(await statusOf(one.origin, { headers })).toBe(401);
    expect(await statusOf(one.link.replace(one.origin, two.origin))).toBe(401);
    const fromSibling = { "sec-fetch-site": "same-site", "sec-fetch-dest": "script" };
    for (const headers of [{ origin: two.origin }, fromSibling, { "service-worker": "script" }])
      expect((await one.ask("/", { headers })).status).toBe(403);

    for (const path of ["/api/trpc/runs.list", "/api/history.csv", "/api/auth/door", "/api/metrics", "/healthz"]) {
      const { text } = await one.ask(path, { headers: { authorization: app.headers.authorization ?? "Bearer key" } });
      expect(JSON.parse(text).url).toBe(path);
      if (path === "/healthz") continue;
      expect(await statusOf(app.server.url + path, { headers: { ...app.headers, origin: one.origin } })).toBe(403);
    }
    expect(await statusOf(`${app.server.url}/api/trpc/runs.list`, { headers: { cookie: one.cookie } })).toBe(401);

    await app.api.data.deleteRun.mutate({ runId: runs[0].id });
    expect((await one.ask("/")).status).toBe(502);
    expect((await until(runs[1], "off")).why).toMatch(/cleared out/);
  });

  test.runIf(!ON_POSTGRES)("says why it can't start or has stopped, and takes a corrected command", async () => {
    const run = await review("Broken");
    const correct = (preview) =>
      app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile: { preview } } });
    await correct("echo No such script; exit 2");
    expect((await start(run, "failed")).problem).toMatch(
      /^The application ended with exit code 2[^]*\nNo such script$/,
    );
    await correct("true");
    expect(await app.api.previews.offer.query({ runId: run.id })).toBeNull();
    await correct(undefined);

    await start(run);
    const first = await open(run);
    expect((await first.ask("/quit")).status).toBe(502);
    expect((await until(run, "failed")).problem).toMatch(/ended by itself/);

    const others = [await review("Two"), await review("Three"), await review("Four")];
    await Promise.all(others.map((other) => start(other)));
    await expect(start(run)).rejects.toThrow(`3 previews at most`);
    await app.api.previews.stop.mutate({ runId: others[0].id });
    await start(run);
    expect((await first.ask("/")).status).toBe(502);

    ahead += 31 * 60_000;
    expect((await until(run, "off")).why).toBe("It was stopped after 30 minutes without a request.");
    expect((await app.answer(run, "approve")).status).toBe("done");
  });

  test.runIf(ON_POSTGRES)("in a team closes at once to whoever is removed, and ends with its worker", async () => {
    const run = await review("Team");
    await start(run);
    const viewer = await addPerson(app, "viewer");
    const [theirs, mine] = [await open(run, viewer.headers), await open(run)];
    const [theirSocket, mySocket] = [await theirs.socket(), await mine.socket()];
    const { people } = await app.api.team.people.query();
    const { id } = people.find(({ email }) => email === viewer.person.email);

    await Promise.all([app.api.team.remove.mutate({ id }), once(theirSocket, "close")]);
    expect([(await theirs.ask("/")).status, (await mine.ask("/")).status]).toEqual([401, 200]);
    expect(mySocket.destroyed).toBe(false);

    const { key } = await app.api.account.createKey.mutate({ name: "Key", role: "admin" });
    const headers = { authorization: `Bearer ${key}` };
    expect((await ask(`${app.server.url}/api/previews/${run.id}`, { headers })).status).toBe(403);

    // The worker that gated it is gone, so another stands in.
    await Promise.all([app.restart(), once(mySocket, "close")]);
    await start(run);
    expect((await (await open(run)).ask("/")).text).toContain("<h1>Team</h1>");
  });
});
