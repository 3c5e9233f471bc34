import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { onlyHosts, withEgress } from "../../../server/sandbox/egress";
import { Sandbox } from "../../../server/sandbox/sandbox";
import { downloadHosts, downloadSettings } from "../../../server/workspace/scripts/download-settings";
import { listen } from "../../support/listen";
import { canTestContainment, testEnvironment } from "../../support/machine";

// Asks for each address in three ways, and prints what came of them.
const CLIENT = `
  const http = require("node:http");
  const text = async (response) => response.statusCode + " " + Buffer.concat(await response.toArray());
  const ask = (...args) => new Promise((resolve) =>
    http.get(...args, (response) => resolve(text(response))).on("error", ({ code }) => resolve(code)));
  const tunnel = (url) => new Promise((resolve) =>
    http.request(process.env.https_proxy, { method: "CONNECT", path: new URL(url).host, agent: new http.Agent() })
      .on("connect", ({ statusCode }, socket) =>
        resolve(statusCode === 200 ? ask(url, { createConnection: () => socket, headers: { host: new URL(url).host } }) : String(statusCode)))
      .end());
  (async () => {
    const answers = [];
    for (const url of process.argv.slice(1))
      answers.push({
        plain: await ask(process.env.http_proxy, { path: url, agent: new http.Agent() }),
        tunnel: await tunnel(url),
        direct: await ask(url, { agent: new http.Agent() }),
      });
    console.log(JSON.stringify(answers));
    process.exit();
  })();`;

async function serving(text) {
  const asked = [];
  const server = await listen(
    createServer(({ url, headers }, response) => {
      asked.push(headers.host === `127.0.0.1:${server.port}` ? url : `${url} of another host`);
      response.end(text);
    }),
  );
  onTestFinished(() => server.close());
  return { ...server, asked, host: `127.0.0.1:${server.port}` };
}

describe.runIf(canTestContainment())("a command with egress", () => {
  const env = testEnvironment();
  let sandbox;
  beforeAll(async () => {
    sandbox = await Sandbox.detect(env.HOLDPOINT_HOME, env);
  });

  const run = (egress, ...argv) => sandbox.run({ argv, cwd: "/", mounts: [], egress }, { captureStdout: true });
  const asking = (admits, ...urls) =>
    withEgress(env, admits, async (egress) => {
      const { stdout, output } = await run(egress, "node", "-e", CLIENT, ...urls);
      expect(stdout, output).not.toBe("");
      return { answers: JSON.parse(stdout), refused: [...egress.refused], socket: egress.socket };
    });

  test("reaches the listed host through the proxy alone, and no other", async () => {
    const [listed, other] = [await serving("listed"), await serving("other")];

    const { answers, refused, socket } = await asking(onlyHosts([listed.host]), `${listed.url}/a`, `${other.url}/b`);

    expect(answers).toEqual([
      { plain: "200 listed", tunnel: "200 listed", direct: "ECONNREFUSED" },
      { plain: `403 Holdpoint's sandbox does not admit ${other.host}.`, tunnel: "403", direct: "ECONNREFUSED" },
    ]);
    expect([listed.asked, other.asked]).toEqual([["/a", "/a"], []]);
    expect(refused).toEqual([other.host]);
    expect(existsSync(socket)).toBe(false);
  });

  test("can be held to some paths, which rules out a tunnel", async () => {
    const { url, asked } = await serving("yes");

    const { answers } = await asking(({ path }) => path === "/v1/chat", `${url}/v1/chat`, `${url}/v1/chat/../keys`);

    expect(answers.map(({ plain, tunnel }) => `${plain.slice(0, 3)} ${tunnel}`)).toEqual(["200 403", "403 403"]);
    expect(asked).toEqual(["/v1/chat"]);
  });

  test("ends as its program does", async () => {
    const exitOf = (...argv) => withEgress(env, onlyHosts([]), async (egress) => (await run(egress, ...argv)).exitCode);

    expect([await exitOf("sh", "-c", "exit 3"), await exitOf("no-such-program")]).toEqual([3, 127]);
  });
});

test.each([
  ["a.example", 443, true],
  ["a.example", 80, true],
  ["a.example", 22, false],
  ["sub.a.example", 443, false],
  ["a.example.b.example", 443, false],
  ["b.example", 8080, true],
  ["b.example", 443, false],
])("a list of a.example and b.example:8080 is asked for %s:%d", (host, port, isAdmitted) => {
  expect(onlyHosts(["a.example", "b.example:8080"])({ host, port, path: null })).toBe(isAdmitted);
});

test("the variable replaces the usual hosts, and a project's settings add to them", () => {
  const hosts = (given, profile = {}) => downloadHosts({ HOLDPOINT_DOWNLOAD_HOSTS: given }, profile);

  expect(hosts(undefined)).toContain("github.com");
  expect(hosts("A.example, mirror:8080,", { downloadHosts: ["b.example"] })).toEqual([
    "a.example",
    "mirror:8080",
    "b.example",
  ]);
  expect(hosts("none")).toEqual([]);
  expect(() => hosts("https://me:secret@a.example/")).toThrow(
    'In HOLDPOINT_DOWNLOAD_HOSTS, "https://…@a.example/" is not a host',
  );
});

test("of the registry settings, a script is told only of mirrors that hold no secret", () => {
  const npmrc = `\uFEFFsharp-binary-host = "https://m.example/sharp" ; ours\r\n_authToken=secret\r\nx_binary_host=https://me:secret@m.example\r\ny_binary_host=https://m.example/\${TOKEN}`;
  const env = testEnvironment({
    npm_config_bcrypt_binary_host_mirror: "https://m.example/b",
    npm_config__auth: "secret",
  });

  expect(downloadSettings(env, npmrc).env).toEqual({
    npm_config_sharp_binary_host: "https://m.example/sharp",
    npm_config_bcrypt_binary_host_mirror: "https://m.example/b",
  });
});
