import { posix } from "node:path";
import ts from "typescript";
import { chainOf, findAll, isFunction } from "../../compiler/syntax/nodes";
import { declarationOf } from "../../compiler/syntax/scope";
import type { ChangeSide } from "../change";
import { isSuiteCall, testCalls, type TestCall } from "../declared-tests";
import type { Modules } from "../modules";
import type { Fake } from "./fakes";

/** Stands for the tests in files that the change left alone. */
export const OTHER_TESTS = "other tests";
export type Reached = TestCall | typeof OTHER_TESTS;

export interface TestCode {
  side: ChangeSide;
  modules: Modules;
  /** The changed files of test code. */
  paths: readonly string[];
  /** Whether files that the change left alone may use this file, or this function of it. */
  isInUse: (path: string, name?: string) => boolean;
  /** Whether the runner is set up to undo spies after each test. */
  restoresSpies: boolean;
}

export const RESTORES_SPIES = /restore|mockReset|resetAllMocks|mock\.reset|\busing \w+ =/i;

/** Works out which tests run with a fake in place, on one side of a change. */
export class FakeReach {
  private readonly tests = new Map<ts.SourceFile, TestCall[]>();

  constructor(private readonly around: TestCode) {}

  of(fake: Fake): Reached[] {
    const { node } = fake;
    // Vitest lifts this call to the top of its file, wherever it is written.
    const isLifted = chainOf(node).join(".") === "vi.mock";
    return [...new Set([...this.from(isLifted ? node.getSourceFile() : node, new Set()), ...this.leaksInto(fake)])];
  }

  private from(start: ts.Node, seen: Set<ts.Node>): Reached[] {
    const file = start.getSourceFile();
    const tests = this.testsIn(file);
    for (let node = start; !ts.isSourceFile(node); node = node.parent) {
      if (seen.has(node) && isFunction(node)) return [];
      const isTest = tests.some(({ call }) => call === node);
      if (isTest || isSuiteCall(node)) return tests.filter(({ call }) => holds(node, call));
      const name = nameOf(node);
      if (name) return this.throughUses(name, seen.add(node));
      // A test in a style that isn't known here.
      if (ts.isCallExpression(node) && node !== start && hasTitleAndBody(node)) return [];
    }
    if (tests.length > 0 || seen.has(file)) return tests;
    seen.add(file);
    const importers = this.scripts().filter((script) => this.imports(script, file.fileName));
    return [...this.others(file), ...importers.flatMap((script) => this.from(script, seen))];
  }

  private throughUses(name: ts.Identifier, seen: Set<ts.Node>): Reached[] {
    const file = name.getSourceFile();
    const isUse = (use: ts.Identifier): boolean => {
      if (use === name || ts.isImportSpecifier(use.parent) || ts.isExportSpecifier(use.parent)) return false;
      const declaration = declarationOf(use);
      if (use.getSourceFile() === file) return declaration === name.parent;
      if (!declaration) return use.text === name.text;
      return ts.isImportSpecifier(declaration) && (declaration.propertyName ?? use).text === name.text;
    };
    const uses = this.scripts().flatMap((script) => findAll(script, ts.isIdentifier).filter(isUse));
    const others = this.testsIn(file).length === 0 ? this.others(file, name.text) : [];
    return [...others, ...uses.flatMap((use) => this.from(use, seen))];
  }

  /** A spy that nothing undoes outlives its test, and the later tests of the file call it. */
  private leaksInto({ node, target, member }: Fake): TestCall[] {
    const file = node.getSourceFile();
    const own = this.testsIn(file).find(({ call }) => holds(call, node));
    const root = target && findAll(target, ts.isIdentifier)[0];
    const declaration = root && declarationOf(root);
    const isImported = ts.findAncestor(declaration, ts.isImportDeclaration) !== undefined;
    const isUndone = this.around.restoresSpies || RESTORES_SPIES.test(file.text);
    if (!own || !isImported || isUndone || /^(t|ctx|context)\.|Once$/.test(chainOf(node).join("."))) return [];
    return this.testsIn(file).filter(
      ({ call }) => call.pos >= own.call.end && findAll(call, ts.isIdentifier).some(({ text }) => text === member),
    );
  }

  private others({ fileName }: ts.SourceFile, name?: string): Reached[] {
    return this.around.isInUse(fileName, name) ? [OTHER_TESTS] : [];
  }

  private imports(script: ts.SourceFile, path: string): boolean {
    if (!script.text.includes(posix.parse(path.replace(/\/index\.\w+$/, "")).name)) return false;
    const { importedFiles } = ts.preProcessFile(script.text, true, true);
    return importedFiles.some(({ fileName }) => this.around.modules.resolve(script.fileName, fileName) === path);
  }

  private scripts(): ts.SourceFile[] {
    return this.around.paths.map((path) => this.around.side.script(path));
  }

  private testsIn(file: ts.SourceFile): TestCall[] {
    const tests = this.tests.get(file) ?? testCalls(file);
    this.tests.set(file, tests);
    return tests;
  }
}

function holds(outer: ts.Node, inner: ts.Node): boolean {
  return outer.pos <= inner.pos && inner.end <= outer.end;
}

/** The name of a function that runs only where it is used. */
function nameOf(node: ts.Node): ts.Identifier | undefined {
  if (ts.isFunctionDeclaration(node)) return node.name;
  const { parent } = node;
  return isFunction(node) && ts.isVariableDeclaration(parent) && ts.isIdentifier(parent.name) ? parent.name : undefined;
}

function hasTitleAndBody({ arguments: [title, ...rest] }: ts.CallExpression): boolean {
  return (
    title !== undefined && (ts.isStringLiteralLike(title) || ts.isTemplateExpression(title)) && rest.some(isFunction)
  );
}
