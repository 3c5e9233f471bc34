import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkTypes } from "../../../server/gate/types/check";
import { parseCheckerOutput } from "../../../server/gate/types/parse-output";
import { WarmCompiler } from "../../../server/gate/types/warm";
import { manifest, openProject, OPTIONS } from "./project";

const SEED = 20_261_225;
const RUNS = 3;

/** What a module offers, as a number or a string, by each route along which a change can reach another file. */
const OFFERS = [
  (type, value) => `export function get(): ${type} { return ${value}; }`,
  (_, value) => `export function get(): number { return ${value}; }`,
  (_, value) => `export function get() { return ${value}; }`,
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
  { weight: 6, arbitrary: fc.record({ flip: path }) },
  { weight: 4, arbitrary: fc.record({ write: path, module }) },
  { weight: 1, arbitrary: fc.record({ remove: path }) },
  { weight: 1, arbitrary: fc.record({ rename: path, to: path }) },
  { weight: 1, arbitrary: fc.record({ settings: fc.constantFrom(...SETTINGS) }) },
);

function apply({ modules, settings }, { flip, write, module, remove, rename, to, ...rest }) {
  const next = { ...modules };
  if (next[flip]) next[flip] = { ...next[flip], text: !next[flip].text };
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

describe.each(["5", "6", "7"])("TypeScript %s", (version) => {
  async function compare(project, files, command = "tsc --pretty false") {
    const warm = await checkTypes(project.workspace, await project.load(files));
    const cold = parseCheckerOutput((await project.workspace.exec(command)).output);
    expect(WarmCompiler.of(project.workspace).processId).not.toBeNull();
    // After a syntax error the command line says no more, where the warm compiler goes on.
    if (cold.some(({ code }) => code === "TS1005"))
      expect(listed(warm.diagnostics)).toEqual(expect.arrayContaining(listed(cold)));
    else expect(listed(warm.diagnostics)).toEqual(listed(cold));
    return cold;
  }
  const open = (typecheck) =>
    openProject({ "package.json": manifest(version, { scripts: { typecheck } }), "src/anchor.ts": "export {};\n" });

  test("warm equals cold after random edits, new files, deletions, renames and config changes", async ({
    onTestFinished,
  }) => {
    const project = await open("tsc");
    onTestFinished(project.close);
    const history = fc.tuple(fc.tuple(module, module, module), fc.array(change, { minLength: 8, maxLength: 8 }));

    await fc.assert(
      fc.asyncProperty(history, async ([[a, b, c], changes]) => {
        let state = { modules: { "src/a.ts": a, "src/b.ts": b, "src/c.ts": c }, settings: {} };
        await checkTypes(project.workspace, await project.load(filesOf(state)));
        for (const each of changes) await compare(project, filesOf((state = apply(state, each))));
      }),
      { seed: SEED + Number(version), numRuns: RUNS, endOnFailure: true },
    );
  });

  test("an edit to a body that other files can see into reaches them", async ({ onTestFinished }) => {
    const project = await open("tsc");
    onTestFinished(project.close);
    const routes = (value, assignment) => ({
      ...filesOf({ modules: {}, settings: {} }),
      "src/inferred.ts": `export function inferred() { return ${value}; }`,
      "src/private.ts": `export class Private { private held() { return ${value}; } }`,
      "src/built.ts": `export class Built { value; constructor() { this.value = ${value}; } }`,
      "src/narrowed.ts": `let held: string | number; held = 1;\nexport const narrowed = () => held;\nexport function touch(): void { ${assignment} }`,
      "src/use1.ts": 'import { inferred } from "./inferred";\nconst use: number = inferred();',
      "src/use2.ts": 'import { Private } from "./private";\nconst use: number = new Private()["held"]();',
      "src/use3.ts": 'import { Built } from "./built";\nconst use: number = new Built().value;',
      "src/use4.ts": 'import { narrowed } from "./narrowed";\nconst use: number = narrowed();',
    });
    const [sound, unsound] = [routes("1", ""), routes('"text"', 'held = "text";')];
    expect(await compare(project, sound)).toEqual([]);

    // One at a time, since any one of them that is noticed may have everything checked again.
    const files = { ...sound };
    for (const [index, stem] of ["inferred", "private", "built", "narrowed"].entries()) {
      files[`src/${stem}.ts`] = unsound[`src/${stem}.ts`];
      expect(await compare(project, files)).toHaveLength(index + 1);
    }
  });

  test.runIf(version !== "7")("warm equals a cold build across project references", async ({ onTestFinished }) => {
    const project = await open("tsc -b");
    onTestFinished(project.close);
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
    const sound = module.map((each) => ({ ...each, offer: each.offer % 6, use: 0 }));
    const stem = fc.constantFrom("src/a.ts", "src/b.ts");
    const step = fc.oneof(
      fc.record({ flip: stem }),
      fc.record({ write: stem, module: sound }),
      fc.record({ rename: stem, to: path }),
    );

    await fc.assert(
      fc.asyncProperty(sound, sound, fc.array(step, { minLength: 6, maxLength: 6 }), async (a, b, changes) => {
        let state = { modules: { "src/a.ts": a, "src/b.ts": b } };
        for (const each of changes)
          await compare(project, inLibrary((state = apply(state, each))), "tsc -b --pretty false");
      }),
      { seed: SEED, numRuns: Math.ceil(RUNS / 3), endOnFailure: true },
    );
  });
});
