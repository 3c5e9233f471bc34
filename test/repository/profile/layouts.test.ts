import { describe, expect, test } from "vitest";
import { inFolder } from "../../support/gate";
import { profileOf, scripted } from "./profiles";

describe("a workspace", () => {
  const SCRIPTS = { build: "tsup && eslint .", test: "vitest", lint: "eslint ." };
  /** app imports lib, and sorts before it. */
  const members = (exports = "./src/index.ts") => ({
    ...inFolder("packages/app", scripted(SCRIPTS, { name: "@x/app", dependencies: { "@x/lib": "*" } })),
    ...inFolder("packages/lib", scripted(SCRIPTS, { name: "@x/lib", exports })),
  });
  const top = (scripts) => ({ "package.json": { workspaces: ["packages/*"], scripts } });
  const inEach = (command) => `(cd packages/lib && ${command}) && (cd packages/app && ${command})`;

  test("with no scripts at the top, each package is checked after those that it imports", async () => {
    expect(await profileOf({ ...top({}), "tsconfig.json": {}, ...members() })).toMatchObject({
      root: ".",
      prepare: [],
      typecheck: inEach("tsc --noEmit"),
      test: inEach("vitest run"),
      checks: { lint: inEach("eslint .") },
    });
  });

  // These prefix each package's output, and would read the change's scripts instead of the base's.
  test.each([
    "npm test --workspaces --if-present",
    "pnpm -r --parallel test",
    "yarn workspaces foreach -A run test",
    "bun run --filter '*' test",
    "turbo run test",
    "lerna run test",
    "pnpm --filter @x/app... test",
  ])("`%s` gives way to the packages' own commands", async (command) => {
    expect((await profileOf({ ...top({ test: command }), ...members() })).test).toBe(inEach("vitest run"));
  });

  test("pnpm's list of packages holds, with its exclusions", async () => {
    const profile = await profileOf({
      "package.json": {},
      "pnpm-workspace.yaml": "\uFEFF# Ours\r\npackages:\r\n  - 'packages/*'\r\n  - '!packages/app'\r\n",
      ...members(),
    });

    expect(profile).toMatchObject({ packageManager: { name: "pnpm" }, test: "(cd packages/lib && vitest run)" });
  });

  test("a sibling that is imported through its build is built first, and once", async () => {
    const scripts = { test: "npm run build -w @x/lib && npm test -w @x/app" };

    expect(await profileOf({ ...top(scripts), ...members("./dist/index.js") })).toMatchObject({
      prepare: ["(cd packages/lib && tsup)"],
      test: "(cd packages/app && vitest run)",
    });
  });

  test("the top package's own sources are checked beside its members", async () => {
    const profile = await profileOf({ ...top({}), "tsconfig.json": {}, "src/App.tsx": "", ...members() });

    expect(profile.typecheck).toBe(`tsc --noEmit && ${inEach("tsc --noEmit")}`);
  });

  test("a member that the top's references leave out is checked by itself", async () => {
    const references = { "tsconfig.json": { files: [], references: [{ path: "packages/lib" }] } };

    expect((await profileOf({ ...top({}), ...references, ...members() })).typecheck).toBe(
      "tsc -b && (cd packages/app && tsc --noEmit)",
    );
  });
});

describe("a package in a subfolder", () => {
  const WEB = inFolder("my web", { ...scripted({ test: "jest" }), "yarn.lock": "" });

  test("is found beside other languages and a larger documentation site", async () => {
    const docs = inFolder("docs", { ...scripted({}), "a.ts": "", "b.ts": "" });

    expect(await profileOf({ "api/main.py": "", ...docs, ...WEB })).toMatchObject({
      root: "my web",
      packageManager: { name: "yarn", lockfile: "yarn.lock" },
      typecheck: "tsc --noEmit",
      test: "jest",
    });
  });

  test("is found under a root manifest that holds only tools, and not under one that has code", async () => {
    const tools = { "package.json": { devDependencies: { husky: "9" } }, "commitlint.config.js": "", ...WEB };

    expect((await profileOf(tools)).root).toBe("my web");
    expect((await profileOf({ ...tools, "server.js": "" })).root).toBe(".");
  });
});
