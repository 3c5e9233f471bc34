import { expect, test } from "vitest";
import { classicCompiler } from "../../server/compiler/process/classic";
import { Outputs } from "../../server/compiler/process/outputs";

const FILE = "/project/file.ts";

function outline(text) {
  const outputs = new Outputs();
  outputs.add(FILE, text);
  const options = { strict: true, lib: ["lib.es5.d.ts"], types: [] };
  const config = { path: "/project/tsconfig.json", fileNames: [FILE], options, errors: [] };
  return compiler.open()(config, { previous: null, changed: [], outputs }).outlineOf(FILE);
}
const compiler = classicCompiler("typescript");

// What other files can see is tested against the command line. Here: that the usual edits are not taken for such.
test.each([
  "export function declared(): number { BODY return 1; }",
  "export function parsed(text: string) { BODY return JSON.parse(text); }",
  "export function nothing() { BODY }",
  "export const literal = (count: number) => { BODY return { count, list: [count], pair: [1, 'a'] as const }; };",
  "export function generic<T>(value: T) { BODY return value ? [value] : null; }",
  "interface Named { a: 1 } export class Holder { find(named?: Named) { BODY return named; } }",
  "type Alias<T> = { value: T }; export async function later(given: Alias<string>) { BODY return given; }",
  "export class Built { value = 1; constructor() { BODY } }",
])("an edit inside %s concerns no other file", (text) => {
  expect(outline(text.replace("BODY", "const added = 1;"))).toBe(outline(text.replace("BODY", "")));
});
