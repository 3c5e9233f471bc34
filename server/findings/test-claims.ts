import ts from "typescript";
import { chainOf, childrenOf, digest, findAll, isFunction, shapeOf, unwrap } from "../compiler/syntax/nodes";
import { assignmentsBefore, declarationOf, importedFrom, isOwnModule, valueOf } from "../compiler/syntax/scope";
import { asserts, isAssertion, tableOf } from "./assertions";
import type { TestCall } from "./declared-tests";

/**
 * One part of what a test checks. A test that keeps all its claims checks at least what it did. The key is blind to
 * formatting, casts and variables' names, but not to their values, nor to a condition or a `try` around the claim.
 */
export interface TestClaim {
  role: "assertion" | "case" | "step";
  key: string;
  node: ts.Node;
}

/** Reads the claims of one file's tests. `renamed` gives the new names of exports, `.methods` and `/files`. */
export class ClaimReader {
  private readonly tables = new Set<ts.Node>();
  private readonly testCalls: ReadonlySet<ts.Node>;
  private claims: TestClaim[] = [];
  private known = new Map<ts.Node, string>();
  private scope: ts.Node;

  constructor(
    private readonly file: ts.SourceFile,
    tests: readonly TestCall[],
    private readonly renamed: ReadonlyMap<string, string>,
  ) {
    this.scope = file;
    this.testCalls = new Set(tests.map(({ call }) => call));
    for (const node of findAll(file, (node) => !ts.isToken(node))) {
      const table = tableOf(node);
      if (table) this.tables.add(table);
    }
  }

  ofTest({ call, body }: TestCall): TestClaim[] {
    this.start(call);
    for (let outer: ts.Node = call; !ts.isSourceFile(outer); outer = outer.parent) {
      const table = tableOf(outer) ?? (ts.isCallExpression(outer) ? tableOf(outer.expression) : undefined);
      if (table) this.shape(table, "");
    }
    // `test.fails` turns every assertion round.
    const guard = chainOf(call).some((name) => /^fail(s|ing)$/.test(name)) ? "fails" : "";
    const run = body && valueOf(body);
    if (run) this.read(isFunction(run) ? run.body : run, guard);
    return this.claims;
  }

  /** The assertions in helpers, hooks and files of type tests, which belong to no one test. */
  outsideTests(): TestClaim[] {
    this.start(this.file);
    this.read(this.file, "");
    return this.claims.filter(({ role }) => role === "assertion");
  }

  private start(scope: ts.Node): void {
    this.scope = scope;
    this.claims = [];
    this.known = new Map();
  }

  private read(node: ts.Node, guard: string): void {
    if (ts.isBlock(node) || ts.isSourceFile(node) || ts.isCaseOrDefaultClause(node)) {
      for (const statement of node.statements) {
        this.read(statement, guard);
        if (leavesEarly(statement))
          guard += `/unless ${ts.isIfStatement(statement) ? this.shape(statement.expression, guard) : ""}`;
      }
    } else if (ts.isIfStatement(node)) {
      const condition = this.shape(node.expression, guard);
      this.read(node.thenStatement, `${guard}/if ${condition}`);
      if (node.elseStatement) this.read(node.elseStatement, `${guard}/else ${condition}`);
    } else if (ts.isTryStatement(node)) {
      this.read(node.tryBlock, node.catchClause ? `${guard}/try` : guard);
      if (node.catchClause) this.read(node.catchClause.block, `${guard}/catch`);
      if (node.finallyBlock) this.read(node.finallyBlock, guard);
    } else if (ts.isIterationStatement(node, false)) {
      const header = childrenOf(node).filter((part) => part !== node.statement && !ts.isVariableDeclarationList(part));
      this.read(node.statement, `${guard}/loop ${header.map((part) => this.shape(part, guard)).join()}`);
    } else if (ts.isSwitchStatement(node)) {
      for (const clause of node.caseBlock.clauses) this.read(clause, `${guard}/switch`);
    } else if (ts.isVariableStatement(node)) {
      for (const declaration of node.declarationList.declarations)
        this.readDeclaration(declaration, declaration.initializer, guard);
    } else if (ts.isTypeAliasDeclaration(node)) {
      const { type } = node;
      for (const part of ts.isTupleTypeNode(type) ? type.elements : [type])
        if (asserts(part)) this.claim("assertion", part, guard);
    } else if (ts.isFunctionDeclaration(node)) {
      this.readDeclaration(node, node, guard);
    } else if (ts.isExpressionStatement(node) || ts.isReturnStatement(node)) {
      if (node.expression) this.read(node.expression, guard);
    } else if (ts.isThrowStatement(node)) {
      this.claims.push({ role: "assertion", key: digest(`${guard}/throw`), node });
    } else if (ts.isExpression(node)) {
      this.readExpression(node, guard);
    }
  }

  /** In a test, a declaration counts where it is used. Outside one, its users are not read. */
  private readDeclaration(declaration: ts.Node, value: ts.Node | undefined, guard: string): void {
    if (!value) return;
    if (asserts(value)) this.claim("assertion", value, guard);
    else if (this.scope === this.file && isFunction(value)) this.read(value.body, guard);
    else if (ts.isVariableDeclaration(declaration) && declaration.type && /^_/.test(declaration.name.getText()))
      this.claims.push({
        role: "assertion",
        key: digest(shapeOf(declaration.type) + this.shape(value, guard)),
        node: declaration,
      });
  }

  private readExpression(node: ts.Expression, guard: string): void {
    const called = ts.isAwaitExpression(node) ? node.expression : node;
    const chain = chainOf(called);
    // A subtest has claims of its own, and the count in `expect.assertions` grows as assertions are added.
    if (this.testCalls.has(called)) return;
    // ava's `t.is.skip(…)` checks nothing.
    if (chain[0] === "t" && chain[2] === "skip") return;
    if (chain[0] === "console" || /^(expect\.assertions|t\.plan)$/.test(chain.join("."))) return;
    if (asserts(node)) {
      const key = this.claim("assertion", node, guard);
      const waited = ts.isAwaitExpression(node) || !ts.isExpressionStatement(node.parent);
      if (waited && chain.some((name) => /^(rejects|resolves|throwsAsync)$/.test(name)))
        this.claims.push({ role: "assertion", key: `${key} awaited`, node });
    } else if (usesTheProject(node)) this.claim("step", node, guard);
    else this.shape(node, guard);
  }

  private claim(role: TestClaim["role"], node: ts.Node, guard: string): string {
    const key = digest(`${guard} ${this.shape(node, guard)}`);
    this.claims.push({ role, key, node });
    return key;
  }

  /** A callback's statements and a table's rows become claims of their own, so that more can be added to either. */
  private shape(root: ts.Node, guard: string): string {
    const replace = (node: ts.Node): string | undefined => {
      if (ts.isAwaitExpression(node) || ts.isVoidExpression(node)) return shapeOf(node.expression, replace);
      if (unwrap(node) !== node) return shapeOf(unwrap(node), replace);
      if (ts.isShorthandPropertyAssignment(node)) return `${node.name.text}:${shapeOf(node.name, replace)}`;
      if (ts.isPropertyAssignment(node)) return `${shapeOf(node.name)}:${shapeOf(node.initializer, replace)}`;
      if (ts.isIdentifier(node)) return this.meaningOf(node);
      if (ts.isStringLiteralLike(node)) return this.fileNamedBy(node);
      if (this.tables.has(node)) return this.once(node, "table", () => this.readRows(node));
      if (isFunction(node)) return this.once(node, "function", () => this.readCallback(node, guard));
      if (!ts.isCallExpression(node) || node.typeArguments === undefined || isAssertion(node)) return undefined;
      return `${node.kind}(${[node.expression, ...node.arguments].map((part) => shapeOf(part, replace)).join()})`;
    };
    return shapeOf(root, replace);
  }

  /** The same for two paths that differ only because the file, or the test that starts from its own place, has moved. */
  private fileNamedBy({ text, parent }: ts.StringLiteralLike): string | undefined {
    const path = `/${text.replace(/^(\.{0,2}\/)+/, "")}`;
    const isCall = ts.isCallExpression(parent) || ts.isNewExpression(parent);
    const startsHere =
      isCall && parent.arguments?.some((each) => /^(__dirname|import\.meta\.\w+)$/.test(each.getText()));
    return this.renamed.get(path) ?? (startsHere ? path : undefined);
  }

  private readRows(table: ts.Node): void {
    if (!ts.isTemplateExpression(table)) for (const row of childrenOf(table)) this.claim("case", row, "");
    else for (const { expression } of table.templateSpans) this.claim("case", expression, "");
  }

  private readCallback(callback: ts.FunctionLikeDeclaration & { body: ts.ConciseBody }, guard: string): void {
    const { parent, body } = callback;
    const caller = ts.isCallExpression(parent) && this.scope !== this.file ? chainOf(parent).at(-1) : "";
    this.read(body, `${guard}/in ${this.renamed.get(caller ?? "") ?? caller}`);
  }

  private meaningOf(name: ts.Identifier): string {
    const isMember = ts.isPropertyAccessExpression(name.parent) && name.parent.name === name;
    const method = isMember && this.renamed.get(`.${name.text}`);
    if (method) return method;
    const declaration = declarationOf(name);
    const original =
      declaration && ts.isImportSpecifier(declaration) ? (declaration.propertyName ?? name).text : name.text;
    if (!declaration || ts.findAncestor(declaration, ts.isImportDeclaration))
      return this.renamed.get(original) ?? original.replace(/^global$/, "globalThis");
    if (ts.isParameter(declaration)) return `parameter ${declaration.parent.parameters.indexOf(declaration)}`;
    // This lets a loop over a table become `test.each`.
    if (ts.isVariableDeclaration(declaration) && ts.isForOfStatement(declaration.parent.parent)) return "parameter 0";
    if (ts.isBindingElement(declaration)) {
      const source = ts.findAncestor(declaration, (node) => ts.isVariableDeclaration(node) || ts.isParameter(node));
      const part = ts.isArrayBindingPattern(declaration.parent)
        ? declaration.parent.elements.indexOf(declaration)
        : shapeOf(declaration.propertyName ?? name);
      const whole = source && ts.isVariableDeclaration(source) && source.initializer;
      // The very shape of `whole.part`.
      return `${ts.SyntaxKind.PropertyAccessExpression}(${whole ? this.inline(whole) : ""},${part})`;
    }
    const isVariable = ts.isVariableDeclaration(declaration);
    const canChange = isVariable && this.scope !== this.file && !(declaration.parent.flags & ts.NodeFlags.Const);
    const assigned = canChange ? assignmentsBefore(name, this.scope).at(-1)?.right : undefined;
    const value = assigned ?? (isVariable ? declaration.initializer : declaration);
    if (!value) return "variable";
    // A shared helper serves many tests. Its own assertions are read with those outside tests.
    const isShared = value.pos < this.scope.pos || value.end > this.scope.end || this.scope === this.file;
    return isShared && (isFunction(value) || ts.isClassLike(value)) ? "helper" : this.inline(value);
  }

  /** Long values are cut short at a digest, or a chain of constants would grow without bound. */
  private inline(value: ts.Node): string {
    if (isFunction(value) || this.tables.has(value)) return this.shape(value, "");
    if (!this.known.has(value)) {
      this.known.set(value, "itself");
      const shape = this.shape(value, "");
      this.known.set(value, shape.length > 10_000 ? digest(shape) : shape);
    }
    return this.known.get(value) ?? "";
  }

  private once(node: ts.Node, shape: string, read: () => void): string {
    if (!this.known.has(node)) {
      this.known.set(node, shape);
      read();
    }
    return shape;
  }
}

function leavesEarly(statement: ts.Node): boolean {
  const isExit = (node: ts.Node): boolean =>
    ts.isReturnStatement(node) || (ts.isContinueStatement(node) && !ts.isIterationStatement(statement, false));
  return findAll(statement, isExit, (node) => !isFunction(node)).length > 0;
}

/** A wait or a clock from a package is scaffolding. A step with the project's code, or the test's values, is the test. */
function usesTheProject(node: ts.Node): boolean {
  if (
    ts.isLiteralExpression(node) ||
    node.kind === ts.SyntaxKind.TrueKeyword ||
    node.kind === ts.SyntaxKind.FalseKeyword
  )
    return true;
  // Its arguments are only the wait's own callback and length.
  if (/^set(Timeout|Immediate)$/.test(chainOf(node).join())) return false;
  return findAll(node, ts.isIdentifier, (inner) => !isFunction(inner)).some(
    (name) => declarationOf(name) && isOwnModule(importedFrom(name) ?? "."),
  );
}
