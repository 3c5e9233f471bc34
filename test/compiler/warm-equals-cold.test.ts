import { createRequire } from "node:module";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseCheckerOutput } from "../../server/compiler/parse-output";
import { WarmCompiler } from "../../server/compiler/warm";
import { typescriptFolder } from "../support/quick-sandbox";
import { rounds, WHOLE } from "../support/sample";
import { manifest, openProject, OPTIONS, VERSIONS } from "./project";

const SEED = 20_261_225;
const RUNS = rounds(1, 3);

/** What a module offers, as a number or a string, by each route along which a change can reach another file. */
const OFFERS = [
  (type, value) => `export function get(): ${type} { return ${value}; }`,
  (_, value) => `export function get(): number { return ${value}; }`,
  (_, value) => `export function get() { return ${value}; }`,
  (_, value) => `export const get = () => { const unseen: number = ${value}; return unseen; };`,
  (_, value) => `export class Box { private held() { return ${value}; } }\nexport const get = () => 0;`,
  (_, value) =>
    `export class Box { value; constructor() { this.value = ${value}; } }\nexport const get = () => new Box().value;`,
  (type) => `/** @internal */\nexport declare function get(): ${type};`,
  (type) => `declare global { interface Shared { value: ${type} } }\nexport const get = () => 0;`,
  (type) => `declare module "./a" { interface Options { value: ${type} } }\nexport const get = () => 0;`,
  (type) => `export interface Options { other?: ${type} }\nexport const get = () => 0;`,
  (type) => `interface Shared { value: ${type} }`,
  (_, value, other) => `export { get } from "./${other}";\nexport const unrelated = ${value};`,
  (_, value, other) =>
    `import { get as inner } from "./${other}";\nexport const get = () => (${value} ? inner() : inner());`,
  (_, value) => `export function get(): number { return (${value}; }`,
];
const USES = [
  () => "",
  (other) => `import { get as used } from "./${other}";\nconst use: number = used();`,
  (other) => `import { get as used } from "./${other}";\n// @ts-expect-error\nconst use: string = used();`,
  (other) => `import { Box as Used } from "./${other}";\nconst use: number = new Used()["held"]();`,
  () => 'import type { Options as Used } from "./a";\nconst use: number = ({} as Used).value;',
  () => "export const use: number = ({} as Shared).value;",
];
const SETTINGS = [
  {},
  { strict: false },
  { noUnusedLocals: true },
  { declaration: true, stripInternal: true },
  { isolatedModules: true },
];

const name = fc.constantFrom("a", "b", "c", "d");
// "b/index.ts" answers to the same import as "b.ts", which wins if both exist.
const path = fc.tuple(name, fc.constantFrom("", "", "", "/index")).map(([stem, rest]) => `src/${stem}${rest}.ts`);
const module = fc.record({
  offer: fc.nat(OFFERS.length - 1),
  use: fc.nat(USES.length - 1),
  other: name,
  text: fc.boolean(),
  shift: fc.nat(2),
});
const change = fc.oneof(
  { weight: 6, arbitrary: fc.record({ flip: fc.nat(5) }) },
  { weight: 4, arbitrary: fc.record({ write: path, module }) },
  { weight: 1, arbitrary: fc.record({ remove: path }) },
  { weight: 1, arbitrary: fc.record({ rename: path, to: path }) },
  { weight: 1, arbitrary: fc.record({ settings: fc.constantFrom(...SETTINGS) }) },
);

function apply({ modules, settings }, { flip, write, module, remove, rename, to, ...rest }) {
  const next = { ...modules };
  const flipped = Object.keys(next)[flip % Object.keys(next).length];
  if (flipped) next[flipped] = { ...next[flipped], text: !next[flipped].text };
  if (write) next[write] = module;
  if (next[rename]) next[to] = next[rename];
  delete next[remove ?? rename];
  return { modules: next, settings: rest.settings ?? settings };
}

function filesOf({ modules, settings }) {
  const sources = Object.entries(modules).map(([file, { offer, use, other, text, shift }]) => {
    const offered = OFFERS[offer](text ? "string" : "number", text ? '"text"' : "1234", other);
    return [file, `${"\n".repeat(shift)}${USES[use](other)}\n${offered}\n`];
  });
  const compilerOptions = { ...OPTIONS, module: "esnext", moduleResolution: "bundler", noEmit: true, ...settings };
  return { ...Object.fromEntries(sources), "tsconfig.json": { compilerOptions, include: ["src"] } };
}

const listed = (errors) =>
  errors.map(({ file, line, column, code, message }) => `${file}:${line}:${column} ${code} ${message}`).sort();

/**
 * Edits inside a function's body that another file can see. Each has its text, given whether it is the edited one, and
 * a use that only the edit makes wrong.
 */
const ROUTES = {
  inferred: [(edited) => `export function it() { return ${edited ? '"text"' : 1}; }`, "const use: number = it();"],
  nested: [
    (edited) => `export const it = () => ({ list: [{ value: ${edited ? '"text"' : 1} }] });`,
    "const use: number = it().list[0].value;",
  ],
  private: [
    (edited) => `export class it { private held() { return ${edited ? '"text"' : 1}; } }`,
    'const use: number = new it()["held"]();',
  ],
  constructed: [
    (edited) => `export class it { value; constructor() { this.value = ${edited ? '"text"' : 1}; } }`,
    "const use: number = new it().value;",
  ],
  narrowed: [
    (edited) => `let held: string | number; held = 1;
      export const it = () => held;
      export function touch(): void { ${edited ? 'held = "text";' : ""} }`,
    "const use: number = it();",
  ],
  namesake: [
    (edited) => `namespace A { export interface Same { value: number } }
      namespace B { export interface Same { value: string } }
      export function it() { return [{} as ${edited ? "B" : "A"}.Same]; }`,
    "const use: number = it()[0].value;",
  ],
  local: [
    (edited) => `export function it() { class Local { value = ${edited ? '"text"' : 1} } return new Local(); }`,
    "const use: number = it().value;",
  ],
  widening: [
    (edited) =>
      `export function it(first?: boolean) { return first ? "a"${edited ? " as const" : ""} : "b"${edited ? " as const" : ""}; }`,
    'let use = it(); use = "c";',
  ],
  predicate: [
    (edited) =>
      `export function it(value: string | number) { return typeof value === "${edited ? "string" : "number"}"; }`,
    "const use = (value: string | number): number => (it(value) ? value : 0);",
  ],
  shadowed: [
    (edited) => `export class it<T> { held!: T; pick<T>(given: T) { return ${edited ? "this.held" : "given"}; } }`,
    "const use: number = new it<string>().pick(1);",
  ],
};

describe.each(VERSIONS)("TypeScript %s", (version) => {
  let project;
  beforeAll(async () => {
    project = await openProject({
      "package.json": manifest(version, { scripts: { typecheck: "tsc" } }),
      "src/anchor.ts": "export {};\n",
    });
  });
  afterAll(() => project.close());

  /** Up to version 6 the command line is JavaScript, and this process runs it many times faster than a new one. */
  async function commandLine(command) {
    if (WHOLE || version === "7") return (await project.workspace.exec(command)).output;
    const ts = createRequire(import.meta.url)(typescriptFolder(version));
    const { root } = project.workspace;
    const [, ...args] = command.split(" ");
    let output = "";
    const system = { ...ts.sys, getCurrentDirectory: () => root, write: (text) => (output += text), exit() {} };
    ts.executeCommandLine(system, () => undefined, args);
    return output;
  }

  async function compare(files, { typecheck = "tsc", quick = true } = {}) {
    const warm = await project.check(files, { typecheck }, { quick });
    const cold = parseCheckerOutput(await commandLine(`${typecheck} --pretty false`));
    expect(WarmCompiler.of(project.workspace).processId).not.toBeNull();
    // After a syntax error the command line says no more, where the warm compiler goes on.
    if (cold.some(({ code }) => code === "TS1005"))
      expect(listed(warm.diagnostics)).toEqual(expect.arrayContaining(listed(cold)));
    else expect(listed(warm.diagnostics)).toEqual(listed(cold));
    return cold;
  }
  const bare = filesOf({ modules: {}, settings: {} });

  test("warm equals cold after random edits, new files, deletions, renames and config changes", async () => {
    const history = fc.tuple(fc.tuple(module, module, module), fc.array(change, { minLength: 8, maxLength: 8 }));

    await fc.assert(
      fc.asyncProperty(history, async ([[a, b, c], changes]) => {
        let state = { modules: { "src/a.ts": a, "src/b.ts": b, "src/c.ts": c }, settings: {} };
        await project.check(filesOf(state));
        for (const each of changes) await compare(filesOf((state = apply(state, each))));
      }),
      { seed: SEED + Number(version), numRuns: RUNS, endOnFailure: true },
    );
  });

  test("an edit to a body that other files can see into reaches them", async () => {
    const files = { ...bare };
    for (const [route, [text, use]] of Object.entries(ROUTES)) {
      files[`src/${route}.ts`] = text(false);
      files[`src/${route}-use.ts`] = `import { it } from "./${route}";\n${use}`;
    }
    expect(await compare(files)).toEqual([]);

    // One at a time, since any one of them that is noticed may have everything checked again.
    for (const [route, [text]] of Object.entries(ROUTES)) {
      files[`src/${route}.ts`] = text(true);
      const { diagnostics } = await project.check(files, {}, { quick: true });
      expect(diagnostics.map(({ file }) => file)).toContain(`src/${route}-use.ts`);
    }
    expect(await compare(files)).toHaveLength(Object.keys(ROUTES).length);
  });

  test("a body that comes to need a missing global type, and ceases to", async () => {
    const having = (statement) => ({ ...bare, "src/a.ts": `export function it(): void { ${statement} }` });
    await project.check(having(""));

    expect(await compare(having("using held = null;"))).toMatchObject([{ file: null, code: "TS2318" }]);
    expect(await compare(having(""))).toEqual([]);
  });

  // Version 7 sorts a union by itself, and its project references go to the command line.
  if (version === "7") return;

  test("a verdict sees an edit that only changes the order of a union elsewhere", async () => {
    const mentioning = (word) => ({
      ...bare,
      "src/a.ts": `export function unrelated(): void { const word = "${word}"; }`,
      "src/b.ts": `type Overloads<U> = (U extends unknown ? (make: () => U) => void : never) extends (make: infer All) => void ? All : never;
        type Last<U> = Overloads<U> extends () => infer Member ? Member : never;
        export const last: Last<"north" | "south"> = "south";`,
    });
    expect(await compare(mentioning("north"), { quick: false })).toEqual([]);
    await project.check(mentioning("south"), {}, { quick: true });

    expect(await compare(mentioning("south"), { quick: false })).toMatchObject([{ file: "src/b.ts" }]);
  });

  test("warm equals a cold build across project references", async () => {
    const inLibrary = ({ modules }) => {
      const { "tsconfig.json": config, ...sources } = filesOf({
        modules,
        settings: { noEmit: false, composite: true, outDir: "out" },
      });
      const users = ["a", "b"].map(
        (stem) => `import * as ${stem} from "../src/${stem}";\nexport const ${stem}Use: number = ${stem}.get();\n`,
      );
      return {
        ...sources,
        "tsconfig.library.json": config,
        "tsconfig.json": { ...config, include: ["app"], references: [{ path: "./tsconfig.library.json" }] },
        "app/main.ts": users.join(""),
      };
    };
    // Only modules that compile: the command line writes no declarations for one that doesn't parse.
    const sound = module.map((each) => ({ ...each, offer: each.offer % 7, use: 0 }));
    const stem = fc.constantFrom("src/a.ts", "src/b.ts");
    const step = fc.oneof(
      fc.record({ flip: fc.nat(1) }),
      fc.record({ write: stem, module: sound }),
      fc.record({ rename: stem, to: path }),
    );

    await fc.assert(
      fc.asyncProperty(sound, sound, fc.array(step, { minLength: 6, maxLength: 6 }), async (a, b, changes) => {
        let state = { modules: { "src/a.ts": a, "src/b.ts": b } };
        for (const each of changes) await compare(inLibrary((state = apply(state, each))), { typecheck: "tsc -b" });
      }),
      { seed: SEED, numRuns: Math.ceil(RUNS / 3), endOnFailure: true },
    );
  });
});
