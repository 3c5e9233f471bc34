import { posix } from "node:path";
import ts from "typescript";
import { z } from "zod";
import { isScript, parseScript, shapeOf } from "../../compiler/syntax/nodes";
import { isManifest } from "../../core/model/dependency-files";
import { readChange } from "../../findings/change";
import { testCalls } from "../../findings/declared-tests";
import { isFixture, isTestFile } from "../../findings/test-files";
import type { ChangedFile, FileContent } from "../../repository/clone";
import { parseJson } from "../../system/json-file";
import { ImportGraph } from "../import-graph";
import { isCode, isInert, isTestSettings } from "../paths";
import { Reach } from "../reach";
import type { TreeUnderTest } from "../tree-under-test";
import { followed, nameChanges, type NameChanges } from "./following";
import type { TestTally } from "./stage";

const NAMED_LIKE_SUPPORT = /test|fixture|factor(y|ies)|mock|stub|fake|setup|golden|helper|sample|seed/i;
const TEST_LIBRARY =
  /^(vitest|@jest\/globals|(node:)?assert(\/strict)?|node:test|bun:test|chai|sinon|msw(\/node)?|@testing-library\/.*)$/;
const RUNNER_KEYS = ["jest", "ava", "mocha"];
const Manifest = z.record(z.string(), z.unknown());

/** How a change touches what its old tests rest on. */
export interface Support {
  /** The changed files that could make an old test pass on other behaviour. */
  suspects: string[];
  /** What to write over the candidate, so that they are as the base has them. */
  baseCopies: Map<string, FileContent | null>;
  /** Whether anything else has changed that a test could notice. */
  changesProduct: boolean;
  /** Whether an old copy may fail only because code has moved, in a way that it could not be made to follow. */
  followsMove: boolean;
}

/** Files in `flagged` stay as the change has them: their finding is given already. */
export async function changedSupport(
  underTest: TreeUnderTest,
  tally: TestTally,
  flagged: ReadonlySet<string>,
): Promise<Support> {
  const { clone } = underTest.workspace;
  const { base, tree } = underTest.snapshot;
  const reach = await Reach.of(underTest);
  const support: Support = { suspects: [], baseCopies: new Map(), changesProduct: false, followsMove: false };
  const modes = await clone.listFiles(base);
  let names: NameChanges | undefined;

  for (const change of underTest.changes) {
    const { path, oldPath, status } = change;
    const isSupport = tally.files.has(path) || (await servesTests(reach, change));
    if (!isSupport && !isInert(path)) support.changesProduct = true;
    if (flagged.has(path) || !(isSupport || (isManifest(path) && status === "modified"))) continue;
    const [was, is] = await Promise.all([clone.readFile(base, oldPath), clone.readFile(tree, path)]);

    if (!was) {
      // Other new files act only through an old one that was edited to use them.
      const actsUnasked = isTestSettings(path) || path.includes("__mocks__/");
      if (actsUnasked) support.suspects.push(path);
      if (actsUnasked || !tally.structured) support.baseCopies.set(path, null);
      continue;
    }
    const oldMode = modes.get(oldPath)?.mode;
    const mode = oldMode === "100755" || oldMode === "120000" ? oldMode : "100644";
    const isMoved = posix.dirname(path) !== posix.dirname(oldPath);
    // The old tests may look for their data in its old place.
    if (isSupport && status === "renamed" && (!isCode(path) || isFixture(oldPath)) && !underTest.files.has(oldPath))
      support.baseCopies.set(oldPath, { bytes: was, mode });
    let bytes = isSupport ? was : is && withOldRunnerSettings(was, is, path);
    if (!bytes || (is && bytes.equals(is))) continue;

    let scripts: [was: ts.SourceFile, is: ts.SourceFile] | null = null;
    if (is && isScript(path)) {
      const old = parseScript(path, String(was));
      const now = parseScript(path, String(is));
      names ??= await nameChanges(await readChange(clone, underTest.snapshot, underTest.changes));
      // A test that turns to another file, though the old one is still there, has followed no move.
      const isGone = (name: string): boolean =>
        !reach.graph.resolve(name, path).some((file) => underTest.files.has(file));
      const text = followed(old, now, names, (name) => isMoved || isGone(name));
      if (text !== old.text) bytes = Buffer.from(text);
      scripts = [parseScript(path, text), now];
      const imports = importsIn(now);
      if (isMoved || importsIn(scripts[0]).some((line) => !imports.includes(line))) support.followsMove = true;
    } else if (isMoved && isCode(path)) continue;
    support.baseCopies.set(path, { bytes, mode });
    const isHarmless = scripts
      ? onlyAppendsTests(...scripts, reach.graph)
      : !is && isTestFile(path) && isCode(path) && !path.includes("__mocks__/");
    if (!isHarmless) support.suspects.push(path);
  }
  return support;
}

/** Whether a file is there for the tests, judged by its place and name or because only tests use it. */
async function servesTests(reach: Reach, { path, oldPath }: ChangedFile): Promise<boolean> {
  const isTestSide = (file: string): boolean => isTestFile(file) || isFixture(file) || isTestSettings(file);
  if (isTestSide(path) || isTestSide(oldPath)) return true;
  if (isManifest(path) || (isInert(path) && !NAMED_LIKE_SUPPORT.test(path))) return false;
  if (/(^|\/)\.env\.test/.test(path)) return true;
  const { graph, underTest } = reach;
  const serves = (file: string): boolean =>
    isTestSide(file) || graph.specifiersOf(file).some((name) => TEST_LIBRARY.test(name) && !name.includes("assert"));
  if (isCode(path)) {
    const importers = graph.importersOf(path);
    const isNamed = (file: string): boolean => NAMED_LIKE_SUPPORT.test(file.replace(`${reach.homeOf(file)}/`, ""));
    return (
      (serves(path) || (isNamed(path) && importers.length > 0)) &&
      importers.every((file) => serves(file) || isNamed(file))
    );
  }
  const names = [
    posix.basename(path),
    ...(NAMED_LIKE_SUPPORT.test(posix.dirname(path)) ? [posix.basename(posix.dirname(path))] : []),
  ];
  const readers = [...(await reach.read(underTest.files.keys()))].filter(([, text]) =>
    names.some((name) => text.includes(name)),
  );
  return readers.length > 0 && readers.every(([file]) => serves(file));
}

/** The new manifest with the old one's settings for test runners. Null if they are the same. */
function withOldRunnerSettings(was: Buffer, is: Buffer, path: string): Buffer | null {
  if (!RUNNER_KEYS.some((key) => new RegExp(`"${key}"\\s*:\\s*\\{`).test(String(was) + String(is)))) return null;
  const before = parseJson(was, Manifest, path);
  const after = parseJson(is, Manifest, path);
  const restored = JSON.stringify({ ...after, ...Object.fromEntries(RUNNER_KEYS.map((key) => [key, before[key]])) });
  return restored === JSON.stringify(after) ? null : Buffer.from(restored);
}

/** Each imported name with its module, and each module that is imported for its effects. */
function importsIn({ statements }: ts.SourceFile): string[] {
  return statements.filter(ts.isImportDeclaration).flatMap(({ importClause, moduleSpecifier }) => {
    const named = importClause?.namedBindings;
    const names = [importClause?.name, ...(named && ts.isNamedImports(named) ? named.elements : [named])];
    const module = moduleSpecifier.getText().slice(1, -1);
    return importClause
      ? names.flatMap((name) => (name ? `${name.getText()} from ${module}` : []))
      : [`from ${module}`];
  });
}

/** A test that comes after all the old ones can't act on them, and nor can one more name from the product. */
function onlyAppendsTests(was: ts.SourceFile, is: ts.SourceFile, graph: ImportGraph): boolean {
  const appended = new Set<ts.Node>(
    testCalls(is)
      .slice(testCalls(was).length)
      .map(({ call }) => call.parent),
  );
  const shape = (file: ts.SourceFile): string =>
    shapeOf(file, (node) => (ts.isImportDeclaration(node) || appended.has(node) ? "" : undefined));
  const before = importsIn(was);
  const after = importsIn(is);
  const hasEffects = (line: string): boolean =>
    line.startsWith("from ") || graph.resolve(line.split(" from ").at(-1) ?? "", is.fileName).some(isTestFile);
  return (
    shape(was) === shape(is) &&
    before.every((line) => after.includes(line)) &&
    !after.some((line) => !before.includes(line) && hasEffects(line))
  );
}
