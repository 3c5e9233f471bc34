import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { listen } from "../support/listen";
import { MODEL_KEY } from "../support/model-server";
import { QUICK } from "../support/scripts";

let app, projectId;
beforeAll(async () => {
  app = await startHoldpoint({ files: QUICK, parts: cheapParts(), bare: true });
  ({ id: projectId } = await app.api.projects.add.mutate({ path: app.repository.path }));
});
afterAll(() => app.close());

const edit = (path, was) => ({ path: path.split("/"), was });
const settings = () => app.api.settings.get.query();
const faultsOf = (request) =>
  request.then(
    () => null,
    ({ data }) => Object.fromEntries(data.faults.map(({ path, message }) => [path.join("/"), message])),
  );

/** Answers every request with this status, and keeps their headers. */
async function receiver(status) {
  const requests = [];
  const server = await listen(
    createServer((request, response) => {
      requests.push(request.headers);
      response.writeHead(status).end();
    }),
  );
  onTestFinished(() => server.close());
  return { url: server.url, requests };
}

test("saves that are made at the same moment all count, and of two that clash one is refused whole", async () => {
  const price = (input) => ({ input, cachedInput: 0, output: 0 });
  const setPrice = (model, input) =>
    app.api.settings.save.mutate({ prices: { [model]: price(input) }, edits: [edit(`prices/${model}`)] });
  const setCheck = (name, command, rest = {}) =>
    app.api.projects.update.mutate({
      projectId,
      settings: { profile: { checks: { [name]: command }, ...rest } },
      edits: [`checks/${name}`, ...Object.keys(rest)].map((path) => edit(`settings/profile/${path}`)),
    });
  const addServer = (name) =>
    app.api.projects.saveMcp.mutate({
      projectId,
      text: JSON.stringify({ mcpServers: { [name]: { command: name } } }),
      was: {},
    });

  await Promise.all(
    ["a", "b"].flatMap((name) => [setPrice(`openai:${name}`, 1), setCheck(name, "x"), addServer(name)]),
  );
  await expect(setPrice("openai:a", 2)).rejects.toThrow('changed "openai:a" to (input: 1; cached input: 0;');
  await expect(setCheck("a", "y", { network: true })).rejects.toThrow('changed "a" to "x"');

  expect((await settings()).saved.prices).toEqual({ "openai:a": price(1), "openai:b": price(1) });
  const saved = (await app.api.projects.get.query({ projectId })).settings;
  expect(saved.profile).toEqual({ checks: { a: "x", b: "x" } });
  expect(Object.keys(saved.mcpServers).sort()).toEqual(["a", "b"]);
});

test("a test tries what is typed, and neither it nor a refused save changes anything or sends the key elsewhere", async () => {
  const working = {
    model: "compatible:scripted",
    compatibleUrl: `${app.model.url}/v1`,
    keys: { compatible: MODEL_KEY },
  };
  app.model.play({ text: "OK" }, { text: "OK" });
  expect(await app.api.settings.testConnection.mutate(working)).toEqual({ models: ["compatible:scripted"] });
  expect((await settings()).saved.model).toBeNull();
  await app.api.settings.save.mutate(working);
  const before = await settings();
  const other = await receiver(401);
  const moved = { compatibleUrl: `${other.url}/v1` };

  await expect(app.api.settings.testConnection.mutate(moved)).rejects.toThrow("key");
  await expect(app.api.settings.save.mutate(moved)).rejects.toThrow("Forget the saved key");
  await expect(app.api.settings.save.mutate({ ...moved, keys: { compatible: "a b" } })).rejects.toThrow("no spaces");
  await expect(
    app.api.settings.save.mutate({ keys: { compatible: "new" }, edits: [edit("keys/compatible")] }),
  ).rejects.toThrow("saved another secret");

  expect(await settings()).toEqual(before);
  expect(await app.api.settings.testConnection.mutate()).toEqual({ models: ["compatible:scripted"] });
  expect(other.requests.length).toBeGreaterThan(0);
  expect(JSON.stringify(other.requests)).not.toContain(MODEL_KEY);

  await app.api.settings.save.mutate({ compatibleUrl: null, keyConsent: true });
  expect((await settings()).stamps).toEqual({});
  // A key that was saved for no address goes to none unasked.
  await app.api.settings.saveKey.mutate({ provider: "compatible", key: MODEL_KEY });
  await expect(app.api.settings.testConnection.mutate(moved)).rejects.toThrow(`Send the saved key to ${other.url}`);
});

test("a webhook's test goes to the typed address, and a new address has none of the old one's trouble", async () => {
  const [broken, working] = await Promise.all([receiver(500), receiver(200)]);
  await app.api.settings.saveWebhook.mutate({ url: broken.url });
  await expect(app.api.settings.testWebhook.mutate()).rejects.toThrow("500");

  await app.api.settings.testWebhook.mutate({ url: working.url });
  expect([broken.requests.length, working.requests.length]).toEqual([1, 1]);
  expect(await settings()).toMatchObject({
    webhookHost: new URL(broken.url).host,
    webhookProblem: expect.stringContaining("500"),
  });

  await app.api.runs.cancel.mutate({ runId: (await app.api.runs.review.mutate(branchToReview())).id });
  await expect.poll(() => broken.requests.length, { timeout: 120_000 }).toBeGreaterThan(1);
  await app.server.services.store.database.notice.updateMany({ data: { attempts: 9, dueAt: new Date(2e12) } });
  await app.api.settings.saveWebhook.mutate({ url: working.url });
  expect((await settings()).webhookProblem).toBeNull();
  await expect.poll(() => working.requests.length, { timeout: 120_000 }).toBeGreaterThan(1);
});

function branchToReview() {
  app.repository.git("switch", "--quiet", "-c", "other");
  app.repository.commit({ "notes.txt": "two\n" });
  app.repository.git("switch", "--quiet", "main");
  return { projectId, branch: "other" };
}

test("bad input is refused in our own words, each fault with its field", async () => {
  const add = (path) => faultsOf(app.api.projects.add.mutate({ path }));
  const profile = (change) => faultsOf(app.api.projects.update.mutate({ projectId, settings: { profile: change } }));

  expect(await faultsOf(app.api.settings.save.mutate({ parallelRuns: 100, prices: { alpha: {} } }))).toEqual({
    parallelRuns: "Allow at most 64 runs at a time.",
    "prices/alpha": expect.stringContaining("is not a model name"),
  });
  expect(await add("/tmp/a\0b")).toEqual({ path: "The text holds a NUL character: take it out." });
  expect(await add(`/${"a".repeat(300)}`)).toEqual({ path: expect.stringContaining("too long: shorten it") });
  expect(await add(join(app.repository.path, "package.json", "x"))).toEqual({
    path: expect.stringContaining("folder"),
  });
  expect(await profile({ copy: ["package.json/x"] })).toEqual({ copy: expect.stringContaining("has no file") });
  expect(await profile({ checks: { types: "flow" } })).toEqual({
    "checks/types": expect.stringContaining("gate's own"),
  });
  const headers = { ...app.headers, "content-type": "application/json" };
  const garbled = await fetch(`${app.server.url}/api/trpc/settings.save`, { method: "POST", headers, body: "{" });
  expect((await garbled.json()).error.message).toMatch(/^The request can't be read/);
});
