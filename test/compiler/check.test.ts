import { existsSync, statSync, truncateSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { checkTypes } from "../../server/compiler/check";
import { compareDiagnostics } from "../../server/compiler/compare";
import { describeTypeErrors } from "../../server/compiler/feedback";
import { MEMORY_LIMITS_MB, WarmCompiler } from "../../server/compiler/warm";
import { WHOLE } from "../support/sample";
import { manifest, openProject, OPTIONS, places, VERSIONS } from "./project";

const WRONG = 'export const wrong: number = "text";\n';
const config = (options = {}, rest = {}) => ({
  compilerOptions: { ...OPTIONS, ...options },
  include: ["src"],
  ...rest,
});
const library = (rest) => config({ composite: true, rootDir: "src", outDir: "dist" }, rest);

/** b imports a through its link in node_modules, and so through declarations that nobody has built. */
const MONOREPO = {
  "tsconfig.json": { files: [], references: [{ path: "packages/b" }] },
  "packages/a/tsconfig.json": library(),
  "packages/a/src/index.ts": "export const kept = 1;\nexport const removed = 2;\n",
  "packages/b/tsconfig.json": library({ references: [{ path: "../a" }] }),
  "packages/b/src/index.ts": 'import { kept, removed } from "a";\nexport const sum: number = kept + removed;\n',
};

describe.each(VERSIONS)("TypeScript %s", (version) => {
  let project;
  beforeAll(async () => {
    project = await openProject({
      "package.json": manifest(version, { workspaces: ["packages/*"], scripts: { typecheck: "tsc --noEmit" } }),
      "packages/a/package.json": { name: "a", version: "1.0.0", types: "dist/index.d.ts" },
      "packages/b/package.json": { name: "b", version: "1.0.0", dependencies: { a: "1.0.0" } },
      "tsconfig.json": config(),
      "src/index.ts": "export const one = 1;\n",
    });
  });
  afterAll(() => project.close());

  test("a sound project passes, by a compiler that stays", async () => {
    expect(await project.check()).toMatchObject({ diagnostics: [], checkedFiles: ["src/index.ts"], broken: null });
    const { processId } = WarmCompiler.of(project.workspace);

    expect(places(await project.check({ "src/index.ts": WRONG }))).toEqual(["src/index.ts:1 TS2322"]);
    expect(processId).not.toBeNull();
    expect(WarmCompiler.of(project.workspace).processId).toBe(processId);
  });

  // Through a path, the command is no longer plain `tsc`, and is run as any other checker would be.
  // That way is the same for every version, and by far the quickest with 7.
  const commands = WHOLE || version === "7" ? ["tsc", "node_modules/.bin/tsc"] : ["tsc"];
  describe.each(commands)("as %s", (tsc) => {
    const check = (changes, flags = "--noEmit") => project.check(changes, { typecheck: `${tsc} ${flags}` });

    test("odd paths, a byte-order mark and CRLF leave names, lines and columns right", async () => {
      const file = "src/(app) [id]/naïve 日本 (1,2).ts";
      const line = "export const 𝒳 = 1, bad: { a: { b: number } } = { a: {} as { b: string } };";
      const { diagnostics } = await check({ [file]: `\uFEFF// first\r\n${line}\r\n` });

      expect(diagnostics).toMatchObject([{ file, line: 2, column: 52, code: "TS2322", context: line }]);
      expect(diagnostics[0].message).toContain("\n    Type 'string' is not assignable to type 'number'.");
    });

    test("a config that only lists references has them all checked, and nothing is left behind", async () => {
      const changes = {
        "tsconfig.json": { files: [], references: [{ path: "./tsconfig.app.json" }, { path: "./tsconfig.node.json" }] },
        "tsconfig.app.json": config({ noEmit: true }),
        "tsconfig.node.json": config({ noEmit: true }, { include: ["vite.config.ts"] }),
        "src/index.ts": WRONG,
        "vite.config.ts": WRONG,
      };

      expect(places(await check(changes))).toEqual(["src/index.ts:1 TS2322", "vite.config.ts:1 TS2322"]);
      expect((await project.workspace.checkout.changedPaths()).sort()).toEqual(Object.keys(changes).sort());
    });

    test.each(["-b --noEmit", "-p packages/b --noEmit"])(
      "with %s, an export removed from a breaks b",
      async (flags) => {
        const report = await check({ ...MONOREPO, "packages/a/src/index.ts": "export const kept = 1;\n" }, flags);

        expect(places(report)).toEqual(["packages/b/src/index.ts:1 TS2305"]);
        expect(report.checkedFiles).toEqual(
          expect.arrayContaining(["packages/a/src/index.ts", "packages/b/src/index.ts"]),
        );
        expect((await project.workspace.checkout.changedPaths()).sort()).toEqual(Object.keys(MONOREPO).sort());
      },
    );

    test("a later step finds the declarations that an earlier one builds", async () => {
      const changes = {
        ...MONOREPO,
        "packages/b/tsconfig.json": config({ noEmit: true }),
        "packages/a/src/index.ts": "export const kept = 1;\n",
      };
      const report = await project.check(changes, { typecheck: `tsc -p packages/a && ${tsc} -p packages/b` });

      expect(places(report)).toEqual(["packages/b/src/index.ts:1 TS2305"]);
      expect((await project.workspace.checkout.changedPaths()).sort()).toEqual(Object.keys(MONOREPO).sort());
    });

    test("a check that covers no file is broken", async () => {
      const report = await check({ "tsconfig.json": config({}, { include: ["nowhere"] }) });

      expect(places(report)).toEqual(["null:null TS18003"]);
      expect(report.broken).not.toBeNull();
    });
  });

  test("an edit to an extended config counts, whatever its name", async () => {
    const extending = (strict) => ({
      "tsconfig.json": { extends: "./shared.jsonc", include: ["src"] },
      "shared.jsonc": `\uFEFF// Shared.\r\n${JSON.stringify({ compilerOptions: { ...OPTIONS, strict } })}`,
      "src/index.ts": "export const same = (value) => value;\n",
    });

    expect(places(await project.check(extending(false)))).toEqual([]);
    expect(places(await project.check(extending(true)))).toEqual(["src/index.ts:1 TS7006"]);
  });

  const hiders = {
    "a syntax error": { "src/broken.ts": "export const = ;\n" },
    "missing type definitions": { "tsconfig.json": config({ types: ["absent"] }) },
    "a removed option": { "tsconfig.json": config({ importsNotUsedAsValues: "error" }) },
  };
  test.each(Object.keys(hiders))("%s hides no type error", async (name) => {
    const report = await project.check({ ...hiders[name], "src/index.ts": WRONG });

    expect(places(report)).toContain("src/index.ts:1 TS2322");
    expect(report.diagnostics.length).toBeGreaterThan(1);
    expect(report.broken).toBeNull();
  });

  test.runIf(commands.length > 1)(
    "where only the command line can answer, an error that hides others makes the check broken",
    async () => {
      const changes = { ...hiders["missing type definitions"], "src/index.ts": WRONG };
      const report = await project.check(changes, { typecheck: "node_modules/.bin/tsc --noEmit" });

      expect(places(report)).toEqual(["null:null TS2688"]);
      expect(report.broken).toContain("hides type errors");
    },
  );

  test("a missing config, or one that turns checking off, is broken", async () => {
    expect((await project.check({}, { typecheck: "tsc -p gone.json" })).broken).toContain("TS5058");
    expect((await project.check({ "tsconfig.json": config({ noCheck: true }) })).broken).toContain("covers no file");
  });
});

describe("with any compiler", () => {
  let project;
  beforeAll(async () => {
    project = await openProject({
      "package.json": manifest("6", { scripts: { check: "tsc --noEmit" } }),
      "tsconfig.json": config(),
      "src/index.ts": "export const first = (list: string[]): string => list[0];\n",
    });
  });
  afterAll(() => project.close());
  const processId = () => WarmCompiler.of(project.workspace).processId;

  test("of 20 old errors one is mended, two are added and every line shifts, in a file that is renamed", async () => {
    const errors = (names) => names.map((name) => `export const ${name}: number = "text";\n`).join("");
    const old = Array.from({ length: 20 }, (_, index) => `old${index}`);
    const before = await project.check({ "src/a.ts": errors(old) });
    const after = await project.check({ "src/b.ts": `// New.\n\n${errors(["first", ...old.slice(1), "last"])}` });

    const changes = compareDiagnostics(before.diagnostics, after.diagnostics, [
      { oldPath: "src/a.ts", path: "src/b.ts" },
    ]);

    expect(changes.fixed.map(({ context }) => context)).toEqual([errors(["old0"]).trim()]);
    expect(changes.introduced.map(({ line }) => line)).toEqual([3, 23]);
    expect(changes.preexisting).toHaveLength(19);
  });

  test("a rewritten script changes nothing", async () => {
    const changes = { "package.json": manifest("6", { scripts: { check: "true" } }), "src/index.ts": WRONG };

    expect(places(await project.check(changes, { typecheck: "npm run check" }))).toEqual(["src/index.ts:1 TS2322"]);
  });

  test("a stricter config adds its errors, and those of both appear once", async () => {
    const stricter = { extends: "./tsconfig.json", compilerOptions: { noUncheckedIndexedAccess: true } };
    const typecheck = "tsc --noEmit && tsc --noEmit -p tsconfig.agent.json";

    const report = await project.check({ "tsconfig.agent.json": stricter, "src/a.ts": WRONG }, { typecheck });

    expect(places(report)).toEqual(["src/a.ts:1 TS2322", "src/index.ts:1 TS2322"]);
  });

  test("what an earlier step generates is checked", async () => {
    const typecheck = `tsc --noEmit && (echo '${WRONG.trim()}' > src/generated.ts) && tsc --noEmit`;

    expect(places(await project.check({}, { typecheck }))).toEqual(["src/generated.ts:1 TS2322"]);
  });

  test("a checker that fails without errors, is absent or hangs is broken", async () => {
    const brokenBy = async (typecheck, options) =>
      (await checkTypes(project.workspace, await project.load({}, { typecheck }), options)).broken;

    expect(await brokenBy("node -e 'console.log(\"Out of luck\"); process.exit(1)'")).toContain("Out of luck");
    expect(await brokenBy("vue-tsc --noEmit")).toContain("not installed");
    expect(await brokenBy("sleep 600", { timeoutMs: 100 })).toContain("timed out");
  });

  test("the compiler is replaced after it dies or sees an install, and a cancelled check harms no later one", async () => {
    const snapshot = await project.load({ "src/index.ts": WRONG });
    const check = async (options) => places(await checkTypes(project.workspace, snapshot, options));
    const seen = new Set();
    const expectFreshAndRight = async () => {
      expect(await check()).toEqual(["src/index.ts:1 TS2322"]);
      expect([null, ...seen]).not.toContain(processId());
      seen.add(processId());
    };
    await expectFreshAndRight();

    const killed = processId();
    process.kill(killed, "SIGKILL");
    expect(await check()).toEqual(["src/index.ts:1 TS2322"]);
    // The compiler may still have answered that one, before its sandbox's end reached it.
    await expect.poll(processId, { timeout: 60_000 }).not.toBe(killed);
    await expectFreshAndRight();

    project.workspace.installation.forget();
    await project.workspace.load(snapshot);
    await expectFreshAndRight();

    await expect(check({ signal: AbortSignal.abort() })).rejects.toThrow("aborted");
    expect(await check()).toEqual(["src/index.ts:1 TS2322"]);
  });

  test.for([
    ["heap", 16],
    ["process", 60],
    ["idle", 1],
  ])("past the %s memory limit no compiler stays, and the errors are found all the same", async ([limit, size]) => {
    const usual = { ...MEMORY_LIMITS_MB };
    WarmCompiler.of(project.workspace).stop();
    MEMORY_LIMITS_MB[limit] = size;
    try {
      expect(places(await project.check({ "src/index.ts": WRONG }))).toEqual(["src/index.ts:1 TS2322"]);
      expect(processId()).toBeNull();
    } finally {
      Object.assign(MEMORY_LIMITS_MB, usual);
      WarmCompiler.of(project.workspace).stop();
    }
  });

  test("a new compiler starts from the last one's bytecode, replaces a damaged one, and gets none after an install", async () => {
    const { installation } = project.workspace;
    const afterRestart = async () => {
      WarmCompiler.of(project.workspace).stop();
      expect(places(await project.check({ "src/index.ts": WRONG }))).toEqual(["src/index.ts:1 TS2322"]);
      expect(processId()).not.toBeNull();
      return statSync(installation.compilerCache);
    };
    await project.check();
    truncateSync(installation.compilerCache, 100_000);

    const replaced = await afterRestart();

    expect(replaced.size).toBeGreaterThan(100_000);
    expect((await afterRestart()).mtimeMs).toBe(replaced.mtimeMs);
    installation.forget();
    expect(existsSync(installation.compilerCache)).toBe(false);
  });

  test("the next run gets the same compiler", async () => {
    await project.check();
    const before = processId();
    project.pool.release(project.workspace);

    const next = await project.pool.acquire(project.clone);
    await checkTypes(next, await project.load({ "src/index.ts": WRONG }));

    expect(before).not.toBeNull();
    expect(WarmCompiler.of(next).processId).toBe(before);
  });

  describe("what the model is told", () => {
    async function told(changes, budget = 39) {
      const snapshot = await project.load(changes);
      const { diagnostics } = await checkTypes(project.workspace, snapshot);
      return describeTypeErrors({ clone: project.clone, tree: snapshot.tree }, diagnostics, budget);
    }

    test("has the source line and the definitions involved", async () => {
      const lines = await told({
        "src/user.ts": `export interface User {
  /** Shown to others. */
  name: string;
  age: number;
}
export function greet(
  user: User,
): string {
  return user.name;
}
`,
        "src/index.ts": 'import { greet } from "./user";\nconst partial = { name: "" };\ngreet(partial);\n',
      });

      expect(lines).toEqual([
        "src/index.ts:3:7 TS2345: Argument of type '{ name: string; }' is not assignable to parameter of type 'User'.",
        "  Property 'age' is missing in type '{ name: string; }' but required in type 'User'.",
        "  > greet(partial);",
        "  src/user.ts:1 has: export interface User { name: string; age: number; }",
        "  src/user.ts:6 has: export function greet( user: User, ): string",
      ]);
    });

    test("begins with the cause, folds repeats, and counts what doesn't fit", async () => {
      const many = (line) => Array.from({ length: 50 }, (_, index) => line(index)).join("\n");
      const lines = await told({
        "src/a.ts": many((index) => `export const same${index}: number = "text";`),
        "src/b.ts": many((index) => `export const other${index}: ${index} = 100;`),
        "src/z.ts": 'export { gone } from "./gone";\n',
      });

      expect(lines[0]).toMatch(/^src\/z.ts:1:22 TS2307/);
      expect(lines[4]).toMatch(/^ {2}The same at src\/a.ts:2, .* 41 more$/);
      expect(lines.length).toBeLessThanOrEqual(39);
      const shown = lines.filter((line) => line.startsWith("src/b.ts")).length;
      expect(lines.at(-1)).toBe(`… and ${50 - shown} more errors.`);
    });

    test("is only the syntax error, while there is one", async () => {
      const lines = await told({ "src/a.ts": WRONG, "src/b.ts": "export const open = (1;\n" });

      expect(lines).toEqual([
        "src/b.ts:1:23 TS1005: ')' expected.",
        "  > export const open = (1;",
        "… and 1 more error.",
      ]);
    });
  });

  test("an idle compiler is let go", async () => {
    const snapshot = await project.load();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    try {
      await checkTypes(project.workspace, snapshot);
      expect(processId()).not.toBeNull();
      vi.advanceTimersByTime(10 * 60_000);
    } finally {
      vi.useRealTimers();
    }

    expect(processId()).toBeNull();
  });
});
