import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../../server/sandbox/sandbox";
import { installFailed } from "../../../server/workspace/install-failure";
import { otherSources } from "../../../server/workspace/package-managers";
import { WorkspacePool } from "../../../server/workspace/pool";
import { openProject } from "../../support/gate";
import { listen } from "../../support/listen";
import { testEnvironment } from "../../support/machine";

const AT = "https://registry.example/npm";

// What npm 11, pnpm 10, yarn 1, yarn 4 and bun print, in that order.
test.each([
  ...[
    `npm error code E404\nnpm error 404 Not Found - GET ${AT}/@a%2fb\nnpm error 404  The requested resource '@a/b@^1.0.0' could not be found`,
    ` WARN  GET ${AT}/other error (ECONNRESET). Will retry\n ERR_PNPM_FETCH_404  GET ${AT}/@a%2Fb: Not Found - 404`,
    `error Couldn't find package "@a/b" on the "npm" registry.`,
    "➤ YN0035: │ @a/b@npm:^1.0.0: Package not found\n➤ YN0035: │   Response Code: 404 (Not Found)",
    `error: GET ${AT}/@a%2fb - 404\nerror: @a/b@^1.0.0 failed to resolve`,
  ].map((output) => [output, "the registry does not have @a/b,"]),
  ...[
    "npm error code ETARGET\nnpm error notarget No matching version found for old@^9.0.0.",
    ` ERR_PNPM_NO_MATCHING_VERSION  No matching version found for old@^9.0.0 while fetching it from ${AT}/`,
    `error Couldn't find any versions for "old" that matches "^9.0.0"`,
    "➤ YN0082: │ old@npm:^9.0.0: No candidates found",
    `error: No version matching "^9.0.0" found for specifier "old" (but package exists)\nerror: old@^9.0.0 failed to resolve`,
  ].map((output) => [output, "no such version of old:"]),
  ...[
    `npm error code E401\nnpm error 401 Unauthorized - GET ${AT}/@a%2fb`,
    ` ERR_PNPM_FETCH_401  GET ${AT}/@a%2Fb: Unauthorized - 401`,
    "➤ YN0041: │ @a/b@npm:1.0.0: Invalid authentication (as an anonymous user)",
    `error: GET ${AT}/@a%2fb - 401\nerror: @a/b@1.0.0 failed to resolve`,
  ].map((output) => [output, "refused access to @a/b:"]),
  ...[
    ` ERR_PNPM_TARBALL_INTEGRITY  Got unexpected checksum for "${AT}/bad/-/bad-1.0.0.tgz". Wanted "sha512-a".`,
    `error ${AT}/bad/-/bad-1.0.0.tgz: Integrity check failed for "bad" (computed integrity doesn't match our records`,
    "error: Integrity check failed for tarball: bad",
  ].map((output) => [output, "what arrived for bad is cut off or does not match its checksum"]),
  ["Something else.", "check the project's package manager"],
])("an install that says %j fails with: %s", (output, cause) => {
  expect(installFailed({ exitCode: 1, output }).message.split("\n")[0]).toContain(cause);
});

test("a corrupt download is named and not used, and the next install succeeds", async () => {
  let isCorrupt = true;
  const registry = await listen(
    createServer(async ({ url }, response) => {
      const answer = await fetch(
        process.env.TEST_REGISTRY + (isCorrupt ? url.replace(/.*\.tgz/, "/builds-one/-/builds-one-1.0.0.tgz") : url),
      );
      if (url.endsWith(".tgz")) return response.end(Buffer.from(await answer.arrayBuffer()));
      response.end((await answer.text()).replaceAll(process.env.TEST_REGISTRY, registry.url));
    }),
  );
  const project = await openProject({
    "package.json": { dependencies: { "parse-ms": "4.0.0" } },
    ".npmrc": "fetch-retries=0\n",
  });
  const env = testEnvironment({ npm_config_registry: registry.url });
  const pool = new WorkspacePool({
    home: env.HOLDPOINT_HOME,
    env,
    sandbox: await Sandbox.detect(env.HOLDPOINT_HOME, env),
  });
  onTestFinished(() => Promise.all([project.close(), pool.close(), registry.close()]));
  const workspace = await pool.acquire(project.clone);
  const { snapshot } = await (await project.base()).contextOf();

  await expect(workspace.load(snapshot)).rejects.toThrow("what arrived for parse-ms is cut off or does not match");
  isCorrupt = false;
  await workspace.load(snapshot);

  expect(JSON.parse(workspace.files.readText("node_modules/parse-ms/package.json")).name).toBe("parse-ms");
});

test("npm 12 fetches from git and by address, unless the project asks for that npm or an .npmrc decides", () => {
  const given = (version, npmrc = "") => Object.keys(otherSources({ name: "npm", version }, npmrc));

  expect(given(null)).toEqual(["npm_config_allow_git", "npm_config_allow_remote"]);
  expect(given(null, "allow-git=none")).toEqual(["npm_config_allow_remote"]);
  expect(given("12.1.0")).toEqual([]);
});
