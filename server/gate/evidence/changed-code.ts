import { setImmediate as nextTick } from "node:timers/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parsePatch } from "diff";
import type ts from "typescript";
import { parseScript } from "../../compiler/syntax/nodes";
import { MOST } from "../../core/base/size-limits";
import type { LineCoverage } from "../../core/model/evidence";
import { isComponent } from "../../findings/escapes/components";
import { isTestFile, isTestSupport } from "../../findings/test-files";
import type { ChangedFile } from "../../repository/clone";
import { isCode, isSideShow, isSource } from "../paths";
import type { TreeUnderTest } from "../tree-under-test";
import { pointsByLine, type Point } from "./code-lines";

const MOST_LINES = 5000;
const NOT_PRODUCT = /\.d\.[cm]?ts$|\.stories\.\w+$|(^|[/.])bench(marks?)?\.\w+$/;
const ROUTE_FOLDERS =
  /((?:^|\/)(?:pages|routes)\/).*\/|((?:^|\/)app\/).*\/(?=(?:page|route|layout|loading|error)\.\w+$)/;
const SCRIPT_BLOCK = /(?<=<script\b(?:"[^"]*"|'[^']*'|[^"'>])*>)[^]*?(?=<\/script\s*>)|(?<=^\s*---)[^]*?(?=\n---)/g;

/** One of the product's own files, with the lines of code that the change adds or edits. */
export interface ChangedCode {
  path: string;
  text: string;
  /** Every piece has the position that it has in `text`. */
  source: ts.SourceFile;
  lines: Map<number, Point[]>;
}

export interface CodeOfChange {
  files: ChangedCode[];
  unmeasured: LineCoverage["unmeasured"];
}

export async function readChangedCode(underTest: TreeUnderTest): Promise<CodeOfChange> {
  const { clone } = underTest.workspace;
  const changes = await productChanges(underTest);
  const contents = await clone.readFiles(
    underTest.snapshot.tree,
    changes.map(({ path }) => path),
  );
  const before = await withRenames(underTest, changes);
  const found: CodeOfChange = { files: [], unmeasured: [] };
  let room = MOST_LINES;
  for (const { path } of changes) {
    const bytes = contents.get(path) ?? Buffer.of();
    const added = addedLines(await clone.patch(before, underTest.snapshot.tree, [path], 0));
    if (added.length > room || bytes.length > MOST.fileBytes) {
      found.unmeasured.push({ file: path, lines: added, why: "The change is too large to measure whole." });
      continue;
    }
    const text = legacyHookDecode(bytes);
    const source = isComponent(path) ? parseScript(`${path}.ts`, onlyScripts(text)) : parseScript(path, text);
    const points = pointsByLine(source);
    const lines = new Map([...points].filter(([line]) => added.includes(line)).sort(([a], [b]) => a - b));
    room -= lines.size;
    if (lines.size > 0) found.files.push({ path, text, source, lines });
    const markup = isComponent(path) ? markupAmong(added, text, source.text) : [];
    if (markup.length > 0) found.unmeasured.push({ file: path, lines: markup, why: "Markup is not measured." });
  }
  return found;
}

const mayBeProduct = (path: string): boolean => isCode(path) && !isTestFile(path) && !NOT_PRODUCT.test(path);

function isProductByName(path: string): boolean {
  // The folders of a route are an address, so `app/docs/page.tsx` is no manual.
  const name = path.replace(ROUTE_FOLDERS, "$1$2");
  return mayBeProduct(path) && isSource(name) && !isTestSupport(name) && !isSideShow(name);
}

/** A file in `lib/tools/` or named `db.config.ts` looks like tooling. It isn't if the product imports it. */
async function productChanges(underTest: TreeUnderTest): Promise<ChangedFile[]> {
  const changes = underTest.changes.filter(
    ({ path }) => mayBeProduct(path) && underTest.files.get(path)?.mode.startsWith("100"),
  );
  if (changes.every(({ path }) => isProductByName(path))) return changes;
  const graph = await underTest.importGraph();
  const product = new Set([...underTest.files.keys()].filter(isProductByName));
  for (const file of product) {
    for (const specifier of graph.specifiersOf(file)) {
      // A package's name stands for all of its files in the graph, its tooling among them.
      const [target, ...others] = graph.resolve(specifier, file).filter(mayBeProduct);
      if (target && others.length === 0) product.add(target);
    }
    await nextTick();
  }
  return changes.filter(({ path }) => product.has(path));
}

/** The base, with each renamed file at its new path too, so that lines which only moved with it are not new. */
async function withRenames({ workspace, snapshot }: TreeUnderTest, changes: ChangedFile[]): Promise<string> {
  const onBase = await workspace.clone.listFiles(snapshot.base);
  const moved = new Map(
    changes.flatMap(({ path, oldPath }) => {
      const entry = path !== oldPath && onBase.get(oldPath);
      return entry ? [[path, entry] as const] : [];
    }),
  );
  return moved.size > 0 ? workspace.clone.writeEntries(snapshot.base, [...moved.keys()], moved) : snapshot.base;
}

/** Of a patch with no context. They are git's, so that they are the very lines that the diff shows as added. */
function addedLines(patch: string): number[] {
  const hunks = parsePatch(patch).flatMap(({ hunks }) => hunks);
  return hunks.flatMap(({ newStart, newLines }) => Array.from({ length: newLines }, (_, index) => newStart + index));
}

/** A Vue, Svelte or Astro file with spaces in place of all but its scripts. */
function onlyScripts(text: string): string {
  const blank = (part: string): string => part.replace(/[^\r\n]/g, " ");
  let kept = "";
  for (const { 0: code, index } of text.matchAll(SCRIPT_BLOCK)) kept += blank(text.slice(kept.length, index)) + code;
  return kept;
}

function markupAmong(added: number[], text: string, scripts: string): number[] {
  const rest = text.replace(/<style\b[^]*?<\/style\s*>|<\/?script\b[^>]*>/g, (part) => part.replace(/[^\n]/g, ""));
  const lines = rest.split("\n");
  const scriptLines = scripts.split("\n");
  return added.filter((line) => /\w/.test(lines[line - 1] ?? "") && !scriptLines[line - 1]?.trim());
}
