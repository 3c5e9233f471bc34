import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { classicCompiler } from "../../server/compiler/process/classic";
import { Partner } from "../../server/compiler/process/partner";
import { processSource } from "../../server/compiler/process-source";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";
import { manifest, openProject, OPTIONS, places } from "./project";

const TYPESCRIPT = join(import.meta.dirname, "../registry/node_modules/typescript");
const core = (type) => `export declare function take(value: ${type}): void;\n`;
const user = (value) => `import { take } from "./core";\ntake(${value});\n`;

test("a partner follows edits and new files, and one that can't start leaves all to the first process", async () => {
  const { path, write } = createRepository({ "tsconfig.json": { compilerOptions: OPTIONS } });
  const program = join(temporaryFolder(), "compiler.mjs");
  writeFileSync(program, await processSource());
  const [partner, broken] = [new Partner(program, TYPESCRIPT), new Partner(program, path)];
  onTestFinished(() => partner.release());
  const [identity, versions] = [{}, new Map()];
  const HERE = { errors: [{ code: "here" }], outputs: [] };

  async function codes(changes, who = partner) {
    write(changes);
    for (const [name, text] of Object.entries(changes)) versions.set(join(path, name), text);
    const { fileNames, options } = classicCompiler(TYPESCRIPT).readConfig(join(path, "tsconfig.json"), {});
    const project = { identity, config: { fileNames, options }, layout: fileNames.join(), outputs: new Map() };
    const files = ["core.ts", "a.ts", "b.ts"].map((name) => join(path, name));
    const heard = new Set();
    who.child ??= who.start();
    who.child.on("message", ({ file }) => heard.add(file));
    // This side takes as long over its first file as the partner needs for all.
    const results = await who.checkTogether({ ...project, versions: new Map(versions) }, files, async () => {
      while (who.child.connected && heard.size < files.length) await sleep(10);
      return HERE;
    });
    return files.slice(1).map((file) => results.get(file).errors[0]?.code);
  }

  expect(await codes({ "core.ts": core("number"), "a.ts": user(1), "b.ts": user('""') })).toEqual([
    undefined,
    "TS2345",
  ]);
  expect(await codes({ "core.ts": core("string") })).toEqual(["TS2345", undefined]);
  expect(await codes({ "a.ts": user("word"), "word.d.ts": "declare const word: string;" })).toEqual([
    undefined,
    undefined,
  ]);
  expect(await codes({}, broken)).toEqual(["here", "here"]);
});

test("a quick check that reaches many files finds what a full one does", async () => {
  const users = Array.from({ length: 150 }, (_, index) => [`src/user${index}.ts`, user(index % 3 ? index : '""')]);
  const project = await openProject({
    "package.json": manifest("6.0.3"),
    "tsconfig.json": { compilerOptions: OPTIONS },
    "src/core.ts": core("unknown"),
    ...Object.fromEntries(users),
  });
  onTestFinished(project.close);
  await project.check();

  for (const [type, errors] of Object.entries({ number: 50, string: 100, never: 150, unknown: 0 })) {
    const quick = await project.check({ "src/core.ts": core(type) }, {}, { quick: true });
    expect(places(quick)).toHaveLength(errors);
    expect(quick.diagnostics).toEqual((await project.check({ "src/core.ts": core(type) })).diagnostics);
  }
});
