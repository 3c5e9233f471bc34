import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { Sandbox } from "../../server/sandbox/sandbox";
import { inRegistrySandbox } from "../../server/workspace/package-facts";
import { whyNotAskable } from "../../server/workspace/registry-answers";
import { registrySettings } from "../../server/workspace/registry-settings";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { listen } from "../support/listen";
import { canTestContainment, temporaryFolder } from "../support/machine";
import { command } from "../support/model-server";
import { QUICK, STOP } from "../support/scripts";

const TOKEN = "token-of-the-private-registry";

const profileOf = (name, version) => ({ root: ".", packageManager: { name, version } });
const cloneWith = (file, text) => ({
  readFile: async (_, path) => (path === file ? Buffer.from(text) : null),
  remember: async () => ["NPM_TOKEN"],
});

let app, registry, requests;
beforeAll(async () => {
  const server = createServer(({ url, headers }, response) => {
    requests.push(`${decodeURIComponent(url)} ${headers.authorization}`);
    if (!url.endsWith("kit")) return response.writeHead(404).end("{}");
    const dist = { tarball: `${registry.url}/${TOKEN}/kit.tgz` };
    const versions = ["1.0.0", "2.0.0"].map((version) => [version, { name: "@club/kit", version, dist }]);
    const described = { name: "@club/kit", "dist-tags": { latest: "2.0.0" }, versions: Object.fromEntries(versions) };
    response.setHeader("content-type", "application/json").end(JSON.stringify(described));
  });
  registry = await listen(server);
  const npmrc = `@club:registry=${registry.url}/\n${registry.url.replace("http:", "")}/:_authToken=\${NPM_TOKEN}\n`;
  const files = { ...QUICK, ".npmrc": npmrc };
  app = await startHoldpoint({ files, env: () => ({ NPM_TOKEN: TOKEN }), parts: cheapParts() });
});
beforeEach(() => (requests = []));
afterAll(() => Promise.all([app.close(), registry.close()]));

test.runIf(canTestContainment())(
  "a command is answered by the project's registry, unasked, and never by a replay",
  async () => {
    const commands = [
      "pnpm view @club/kit version 2>&1 | tail -1; npm view @club/kit@^1 version; npm run | head -1",
      'echo "$(yarn npm info @club/kit --fields versions --json | tr -d " \\n")"',
      "bun pm view @club/kit dist.tarball && echo $NPM_TOKEN && npm view @club/none",
      `npm view ${registry.url}/kit.tgz`,
    ];

    const run = await app.run([...commands.map(command), STOP]);

    expect((await app.events(run, "tool.finished")).slice(0, -1).map(({ output }) => output)).toEqual([
      expect.stringMatching(/^2\.0\.0\n1\.0\.0\nLifecycle scripts/),
      '["1.0.0","2.0.0"]\nExit code 0.',
      `${registry.url}/[hidden]/kit.tgz\n\nE404: the project's registry does not have @club/none.\nExit code 1.`,
      expect.stringMatching(/^refused: .* is no package of a registry/),
    ]);
    expect(new Set(requests)).toEqual(new Set([`/@club/kit Bearer ${TOKEN}`, `/@club/none Bearer ${TOKEN}`]));

    requests = [];
    const file = join(temporaryFolder(), "run.jsonl");
    writeFileSync(file, (await holdpointHere(["export", run.id], app.env)).stdout);
    const elsewhere = { ...app.env, HOLDPOINT_HOME: temporaryFolder("data") };
    const { exitCode } = await holdpointHere(["replay", file, "--yes"], elsewhere, { cwd: app.repository.path });
    expect([exitCode, requests]).toEqual([0, []]);
  },
);

test("another package manager's registry and token take the place of npm's", async () => {
  const machine = { home: app.home, env: app.env, sandbox: await Sandbox.detect(app.home, app.env) };
  const yarnrc = `npmRegistryServer: ${registry.url}\nnpmAuthToken: "\${NPM_TOKEN:-none}"`;
  const settings = await registrySettings(
    cloneWith(".yarnrc.yml", yarnrc),
    "base",
    profileOf("yarn", "4.1.0"),
    app.env,
  );

  const answer = await inRegistrySandbox(machine, settings, new AbortController().signal, (view) =>
    view("kit", { fields: ["version"], json: false }),
  );

  expect([answer, requests]).toEqual([{ text: "2.0.0\n" }, [`/kit Bearer ${TOKEN}`]]);
});

test("only a name and a range, a version or a tag can be asked about", () => {
  const isAskable = (spec) => whyNotAskable([{ spec }]) === null;
  const elsewhere = [
    "https://x.example/a.tgz",
    "a@https://x.example",
    "git+ssh://x.example/a",
    "me/a",
    "a@github:me/a",
  ];
  const unfit = [...elsewhere, ".", "../a", "a.tgz", "a@file:..", "a@npm:b", "a b", "a?b=c", "a".repeat(215)];

  expect(["a", "@a/b", "a@^1.2", "a@>=1 <3", "@a/b@next", "a@1.0.0-rc.1"].every(isAskable)).toBe(true);
  expect(unfit.filter(isAskable)).toEqual([]);
});

test.each([
  ["yarn", "1.22.22", ".yarnrc", 'registry "https://a.example"\n"@club:registry" "https://b.example"\n'],
  [
    "yarn",
    "4.1.0",
    ".yarnrc.yml",
    "npmRegistryServer: https://a.example\nnpmScopes:\n  club:\n    npmRegistryServer: https://b.example",
  ],
  ["pnpm", "10.0.0", "pnpm-workspace.yaml", 'registries:\n  default: https://a.example\n  "@club": https://b.example'],
  [
    "bun",
    "1.2.0",
    "bunfig.toml",
    '[install]\nregistry = "https://a.example"\n[install.scopes]\nclub = { url = "https://b.example" }\n[test]\nroot = "x"',
  ],
])("the registries that %s %s is given in %s are the ones asked", async (name, version, file, text) => {
  const settings = await registrySettings(cloneWith(file, text), "base", profileOf(name, version), app.env);

  expect(settings.translated).toEqual([
    ["registry", "https://a.example"],
    ["@club:registry", "https://b.example"],
  ]);
});
