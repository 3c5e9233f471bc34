import { describe, expect, test } from "vitest";
import { profileOf, scripted } from "./profiles";

const workflow = (...lines) => ({
  ".github/workflows/ci.yml": `\uFEFFon: push\r\njobs:\r\n  ci:\r\n    steps:\r\n      - uses: actions/checkout@v4\r\n${lines.map((line) => `      - run: ${line}\r\n`).join("")}`,
});
const serving = (command) => ({
  "playwright.config.ts": `export default { use: { baseURL }, webServer: { command: ${command} } };`,
});
const byJest = (jestConfig) => ({ executor: "@nx/jest:jest", options: { jestConfig } });
const NX = {
  "nx.json": {},
  "project.json": { name: "api", targets: { test: byJest("jest.config.ts") } },
  "web/project.json": {
    name: "web",
    targets: { e2e: byJest("web/e2e.ts"), test: { ...byJest("web/jest.ts"), dependsOn: ["build"] } },
  },
  "fixtures/project.json": "{ broken",
};
const E2E = { test: "vitest", "test:e2e": "playwright test", build: "tsc --noEmit && vite build", dev: "vite" };

describe("further suites", () => {
  test.each([
    [
      "one with settings of its own",
      { test: "jest", "test:e2e": "jest --config e2e.json" },
      {},
      "jest && jest --config e2e.json",
    ],
    ["one that the usual command runs too", { test: "vitest", "test:e2e": "vitest run test/e2e" }, {}, "vitest run"],
    ["one in another folder", { test: "vitest src", "test:int": "vitest int" }, {}, "vitest run src && vitest run int"],
    [
      "one that starts containers",
      {
        test: "jest src",
        "test:integration": "docker compose up -d && node seed.js && jest db && docker compose down",
      },
      {},
      "jest src && node seed.js && jest db",
    ],
    ["one with no known runner", { test: "jest", e2e: "./e2e.sh" }, {}, "jest"],
    ["one for Cypress", { test: "jest", "test:e2e": "cypress run" }, {}, "jest"],
    ["one that aims at a deployment", { test: "jest a", "test:smoke": "URL=https://example.com jest b" }, {}, "jest a"],
    ["Playwright with a dev server", E2E, serving('"npm run dev"'), "vitest run && playwright test"],
    [
      "Playwright with a server that builds",
      E2E,
      serving("`npm run build && vite preview`"),
      "vitest run && playwright test",
    ],
    [
      "Playwright with a server of the build",
      E2E,
      serving('process.env.CI ? "vite preview" : "vite"'),
      "vitest run && vite build && playwright test",
    ],
    [
      "Playwright with a choice of server within its command",
      E2E,
      serving("`npm run ${process.env.CI ? 'preview' : 'dev'}`"),
      "vitest run && vite build && playwright test",
    ],
    [
      "jest under Nx",
      { test: "nx test", "test:e2e": "nx run web:e2e" },
      NX,
      "jest --config jest.config.ts && jest --config web/e2e.ts",
    ],
    ["an Nx target that builds first", { test: "nx test web" }, NX, "nx test web"],
    ["Nx with flags", { test: "nx test --ci" }, NX, "nx test --ci"],
    [
      "Playwright with no server",
      E2E,
      { "playwright.config.ts": "export default { use: { baseURL } };\n// webServer: {}" },
      "vitest run",
    ],
    [
      "Playwright with no script",
      {},
      { ...serving('"vite"'), "package.json": { devDependencies: { "@playwright/test": "1" } } },
      "playwright test",
    ],
    [
      "Playwright after a build, in the usual script",
      { test: "vitest run && vite build && playwright test", build: "vite build" },
      serving('"vite preview"'),
      "vitest run && vite build && playwright test",
    ],
    [
      "those that CI runs",
      { test: "vitest src", api: "node --test api", cover: "c8 node --test api", other: "deno test", local: "jest" },
      workflow("npm run api -- ", "npm run cover && npm run other"),
      "vitest run src && node --test api",
    ],
    [
      "those that GitLab runs",
      { api: "node --test api" },
      { ".gitlab-ci.yml": "stages: [test]\napi:\n  script:\n    - npm ci\n    - npm run api\n" },
      "node --test api",
    ],
    ["a broken workflow", { test: "jest", api: "node --test api" }, workflow("npm run api", "[ oops"), "jest"],
  ])("%s", async (_, scripts, files, command) => {
    expect((await profileOf({ ...scripted(scripts), ...files })).test).toBe(command);
  });

  test.each([[["test:e2e"]], [["e2e/"]], [["**/*.e2e.ts"]]])("one declared as %j stays out", async (elsewhere) => {
    const files = {
      ...scripted({ ...E2E, "e2e:ci": "npm run test:e2e" }),
      ...serving('"vite"'),
      "e2e/home.e2e.ts": "",
    };

    expect((await profileOf({ ...files, "holdpoint.json": { elsewhere } })).test).toBe("vitest run");
    expect((await profileOf(files, { elsewhere })).test).toBe("vitest run");
    expect((await profileOf(files, { elsewhere: ["mobile/"] })).test).toBe("vitest run && playwright test");
  });

  test("a test command that a person gave is left as it is", async () => {
    expect((await profileOf({ ...scripted(E2E), ...serving('"vite"') }, { test: "jest" })).test).toBe("jest");
  });
});

describe("the repository's own type check is preferred", () => {
  const VUE = { devDependencies: { "vue-tsc": "2" } };
  const references = [{ path: "./tsconfig.node.json" }];

  test.each([
    [
      "within its build",
      { build: "vue-tsc --noEmit && vite build" },
      { include: ["src"], references },
      {},
      "vue-tsc --noEmit",
    ],
    [
      "unless it would check no file",
      { build: "vue-tsc --noEmit && vite build" },
      { files: [], references },
      {},
      "vue-tsc -b",
    ],
    ["unless it compiles only a part", { build: "vue-tsc --noEmit -p tsconfig.lib.json" }, {}, {}, "vue-tsc --noEmit"],
    [
      "within what CI runs",
      { verify: "vue-tsc --noEmit --skipLibCheck" },
      {},
      workflow("yarn verify"),
      "vue-tsc --noEmit --skipLibCheck",
    ],
  ])("%s", async (_, scripts, tsconfig, files, typecheck) => {
    const profile = await profileOf({ ...scripted(scripts, VUE), "tsconfig.json": tsconfig, ...files });

    expect(profile.typecheck).toBe(typecheck);
  });
});

test("what CI generates before its checks is prepared, unless it downloads or writes migrations", async () => {
  const scripts = {
    codegen: "graphql-codegen",
    "api:generate": "curl https://example.com/api.yml",
    "db:generate": "drizzle-kit generate",
    "docs:gen": "typedoc",
    test: "jest",
  };
  const steps = ["codegen", "api:generate", "db:generate", "test", "docs:gen"].map((name) => `pnpm run ${name}`);

  expect((await profileOf({ ...scripted(scripts), ...workflow(...steps) })).prepare).toEqual(["graphql-codegen"]);
});

test("only what siblings import is built", async () => {
  const member = (name, manifest) => ({ [`packages/${name}/package.json`]: { name, ...manifest } });
  const profile = await profileOf({
    "package.json": { workspaces: ["packages/*"], scripts: { build: "node bundle-ui.js && turbo run build" } },
    ...member("ui", { main: "dist/index.js" }),
    ...member("db", { main: "dist/index.js", scripts: { build: "tsc" } }),
    ...member("cli", { main: "dist/index.js", scripts: { build: "tsup" } }),
    ...member("web", { dependencies: { ui: "*", db: "*" }, scripts: { build: "next build" } }),
  });

  expect(profile.prepare).toEqual(["(cd packages/db && tsc)", "node bundle-ui.js"]);
});
