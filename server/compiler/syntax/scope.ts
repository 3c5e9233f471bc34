import ts from "typescript";
import { findAll, unwrap } from "./nodes";

const scopes = new WeakMap<ts.Node, Map<string, ts.Node>>();

/** The declaration in the same file that a name refers to. Undefined for a global, or for a property's name. */
export function declarationOf(name: ts.Identifier): ts.Node | undefined {
  const { parent } = name;
  const isLabel =
    ts.isPropertyAccessExpression(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isClassElement(parent) ||
    ts.isTypeElement(parent) ||
    ts.isJsxAttribute(parent);
  if (isLabel && parent.name === name) return undefined;
  for (let scope: ts.Node | undefined = parent; scope; scope = scope.parent) {
    const declaration = namesIn(scope).get(name.text);
    if (declaration) return declaration;
  }
  return undefined;
}

/** The expression behind a chain of constants, or the node itself. */
export function valueOf(node: ts.Node): ts.Node {
  const seen = new Set<ts.Node>();
  let value = unwrap(node);
  while (ts.isIdentifier(value) && !seen.has(value)) {
    seen.add(value);
    const declaration = declarationOf(value);
    if (declaration && ts.isVariableDeclaration(declaration) && declaration.initializer)
      value = unwrap(declaration.initializer);
  }
  return value;
}

/** The assignments within `scope` that come before this use of a variable. */
export function assignmentsBefore(name: ts.Identifier, scope: ts.Node): ts.BinaryExpression[] {
  return findAll(scope, ts.isBinaryExpression).filter(
    ({ left, operatorToken, end }) =>
      end <= name.pos &&
      operatorToken.kind === ts.SyntaxKind.EqualsToken &&
      ts.isIdentifier(left) &&
      left.text === name.text &&
      declarationOf(left) === declarationOf(name),
  );
}

/** The module that a name is imported from. */
export function importedFrom(name: ts.Identifier): string | undefined {
  return ts.findAncestor(declarationOf(name), ts.isImportDeclaration)?.moduleSpecifier.getText().slice(1, -1);
}

/** Whether an import names one of the project's own files, by a relative path or one of the usual aliases. */
export function isOwnModule(specifier: string): boolean {
  return /^([.#~]|@\/)/.test(specifier);
}

/** The variables that a name or a destructuring pattern declares. */
export function bindingsOf(
  declaration: ts.VariableDeclaration | ts.ParameterDeclaration | ts.BindingElement,
): (ts.NamedDeclaration & { name: ts.Node })[] {
  if (ts.isIdentifier(declaration.name)) return [declaration];
  return [...declaration.name.elements].filter(ts.isBindingElement).flatMap(bindingsOf);
}

function namesIn(scope: ts.Node): Map<string, ts.Node> {
  const names = scopes.get(scope) ?? new Map(declaredIn(scope).map((node) => [node.name?.getText() ?? "", node]));
  scopes.set(scope, names);
  return names;
}

function declaredIn(scope: ts.Node): ts.NamedDeclaration[] {
  if (ts.isFunctionLike(scope)) return scope.parameters.flatMap(bindingsOf);
  if (ts.isCatchClause(scope)) return scope.variableDeclaration ? bindingsOf(scope.variableDeclaration) : [];
  if (ts.isForOfStatement(scope) || ts.isForInStatement(scope) || ts.isForStatement(scope)) {
    const { initializer } = scope;
    return initializer && ts.isVariableDeclarationList(initializer) ? initializer.declarations.flatMap(bindingsOf) : [];
  }
  if (!ts.isBlock(scope) && !ts.isSourceFile(scope)) return [];
  return scope.statements.flatMap((statement): ts.NamedDeclaration[] => {
    if (ts.isVariableStatement(statement)) return statement.declarationList.declarations.flatMap(bindingsOf);
    if (ts.isFunctionDeclaration(statement) || ts.isClassDeclaration(statement)) return [statement];
    if (!ts.isImportDeclaration(statement) || !statement.importClause) return [];
    const { importClause } = statement;
    const { namedBindings: named } = importClause;
    return [importClause, ...(!named ? [] : ts.isNamedImports(named) ? named.elements : [named])];
  });
}
