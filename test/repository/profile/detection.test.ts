import { describe, expect, test } from "vitest";
import { profileOf, scripted } from "./profiles";

describe("the type check", () => {
  test.each(["typecheck", "type-check", "check", "types", "test:types", "check-types", "lint:ts"])(
    "is found in a script named %s",
    async (name) => {
      const profile = await profileOf(scripted({ [name]: "tsc -p tsconfig.all.json --noEmit" }));

      expect(profile.typecheck).toBe("tsc -p tsconfig.all.json --noEmit");
    },
  );

  test.each([
    ["no script", scripted({}), "tsc --noEmit"],
    ["a check script that only lints", scripted({ check: "biome check" }), "tsc --noEmit"],
    ["a script that watches", scripted({ typecheck: "tsc --noEmit --watch" }), "tsc --noEmit"],
    ["a step that generates", scripted({ typecheck: "node gen.js && tsc && eslint ." }), "node gen.js && tsc"],
    ["a program of the project's own", scripted({ typecheck: "node check.js" }), "node check.js"],
    ["Vue", scripted({}, { devDependencies: { "vue-tsc": "3" } }), "vue-tsc --noEmit"],
    [
      "the package tsc",
      scripted({}, { devDependencies: { tsc: "2", typescript: "5" } }),
      "node_modules/typescript/bin/tsc --noEmit",
    ],
    ["the native compiler", scripted({}, { devDependencies: { "@typescript/native-preview": "7" } }), "tsgo --noEmit"],
    [
      "references",
      { ...scripted({}), "tsconfig.json": '{ /* Vite */ "files": [], "references": [{ "path": "app" },] }' },
      "tsc -b",
    ],
    ["no tsconfig", { "package.json": {} }, null],
    [
      "tests that the tsconfig leaves out and the test script compiles",
      scripted({ typecheck: "tsc --noEmit", test: "npm run typecheck && tsc -p test --noEmit && mocha" }),
      "tsc --noEmit && tsc -p test --noEmit",
    ],
    [
      "a tsconfig.agent.json",
      { ...scripted({}), "tsconfig.agent.json": {} },
      "tsc --noEmit && tsc --noEmit -p tsconfig.agent.json",
    ],
    [
      "a tsconfig.agent.json that the script names",
      { ...scripted({ typecheck: "tsc -p ./tsconfig.agent.json" }), "tsconfig.agent.json": {} },
      "tsc -p ./tsconfig.agent.json",
    ],
  ])("with %s", async (_, files, typecheck) => {
    expect((await profileOf(files)).typecheck).toBe(typecheck);
  });
});

describe("the test command", () => {
  test.each([
    ["lints too", { lint: "eslint .", test: "pnpm lint && vitest run" }, "vitest run"],
    ["checks types too", { test: "tsc --noEmit && jest" }, "jest"],
    ["builds first", { build: "tsc", pretest: "npm run build", test: "node --test dist" }, "tsc && node --test dist"],
    ["builds afterwards", { test: "vitest run && rollup -c && node dist/try.js" }, "vitest run"],
    ["tests types too", { test: "xo && ava && tsd" }, "ava && tsd"],
    ["runs its parts", { test: "run-s test:*", "test:a": "jest a", "test:b": "jest b" }, "jest a && jest b"],
    ["passes arguments on", { unit: "jest", test: "cross-env TZ=UTC npm run unit -- -i" }, "TZ=UTC jest -i"],
    ["watches", { test: "vitest --ui" }, "vitest run"],
    ["exists only to watch", { "test:watch": "jest --watchAll -w 2" }, "jest -w 2"],
    ["is Angular's, which watches", { test: "ng test" }, "ng test --watch=false"],
    ["updates snapshots", { test: "vitest run -u" }, "vitest run"],
    ["calls itself", { test: "npm test" }, "npm test"],
    ["is npm's placeholder", { test: 'echo "Error: no test specified" && exit 1' }, null],
  ])("from a script that %s", async (_, scripts, command) => {
    expect((await profileOf(scripted(scripts))).test).toBe(command);
  });

  test("with no script, an installed runner is used if there are tests", async () => {
    const files = scripted({}, { devDependencies: { vitest: "4" } });

    expect((await profileOf({ ...files, "src/a.test.ts": "" })).test).toBe("vitest run");
    expect((await profileOf(files)).test).toBeNull();
  });
});

describe("lint", () => {
  test.each([
    ["a lint script", { lint: "eslint . && prettier -c src" }, { lint: "eslint . && prettier -c src" }],
    ["one that checks types too", { lint: "tsc --noEmit && eslint ." }, { lint: "eslint ." }],
    ["a linter in the test script", { test: "xo && ava" }, { lint: "xo" }],
    ["a second script that only reads", { lint: "eslint --fix .", "lint:ci": "eslint ." }, { lint: "eslint ." }],
    ["a script that fixes", { lint: "eslint --fix ." }, {}],
    ["a script that formats", { lint: "eslint . && npm run format", format: "prettier -w ." }, {}],
  ])("with %s", async (_, scripts, checks) => {
    expect((await profileOf(scripted(scripts))).checks).toEqual(checks);
  });
});

describe("the package manager", () => {
  const PNPM_9 = { "pnpm-lock.yaml": "lockfileVersion: '9.0'\n" };

  test.each([
    ["no lockfile", {}, ["npm", null, null]],
    ["npm's lockfile", { "package-lock.json": {} }, ["npm", null, "package-lock.json"]],
    ["two lockfiles", { "package-lock.json": {}, ...PNPM_9 }, ["pnpm", "10", "pnpm-lock.yaml"]],
    [
      "two lockfiles, and scripts that call one manager",
      { "package-lock.json": {}, "yarn.lock": "", ...scripted({ all: "npm run build" }) },
      ["npm", null, "package-lock.json"],
    ],
    ["an older pnpm", { "pnpm-lock.yaml": "lockfileVersion: '6.0'\r\n" }, ["pnpm", "8", "pnpm-lock.yaml"]],
    ["yarn 1", { "yarn.lock": "# yarn lockfile v1\n" }, ["yarn", "1", "yarn.lock"]],
    ["yarn 4", { "yarn.lock": "__metadata:\n  version: 8\n" }, ["yarn", "4", "yarn.lock"]],
    ["bun", { "bun.lock": "{}" }, ["bun", null, "bun.lock"]],
    [
      "a pinned version",
      { ...PNPM_9, "package.json": { packageManager: "pnpm@9.15.0+sha512.abc" } },
      ["pnpm", "9.15.0", "pnpm-lock.yaml"],
    ],
  ])("with %s", async (_, files, [name, version, lockfile]) => {
    expect((await profileOf({ ...scripted({}), ...files })).packageManager).toEqual({ name, version, lockfile });
  });
});

test("generated code is prepared, by the frameworks that can", async () => {
  const app = (next) => ({
    ...scripted({}, { dependencies: { next }, devDependencies: { prisma: "7" } }),
    "prisma/schema.prisma": "",
  });

  expect((await profileOf(app("^16.0.0"))).prepare).toEqual(["prisma generate", "next typegen"]);
  expect((await profileOf(app("^14.0.0"))).prepare).toEqual(["prisma generate"]);
});

test("a manifest that is not JSON is named, unless it is only a fixture", async () => {
  await expect(profileOf({ "package.json": "{\n  oops" })).rejects.toThrow(
    "package.json is not valid JSON: mend line 2",
  );
  await expect(profileOf({ "web/package.json": "{" })).rejects.toThrow("web/package.json is not valid JSON");
  expect((await profileOf({ ...scripted({ test: "jest" }), "test/bad/package.json": "{" })).test).toBe("jest");
});
