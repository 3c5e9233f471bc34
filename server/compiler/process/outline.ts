import type ts from "typescript";
import { describeReturnType, type TypeReader } from "./return-types";

type Kinds = typeof ts.SyntaxKind;

// These come from NodeFlags, which has these values in every version that has `using`.
const USING = 4;
const AWAIT_USING = 6;

/**
 * A file's text without the function bodies that nothing outside them can see into, and with the return types that
 * were inferred from those. While this stays the same, no other file sees a change. The compiler's own incremental mode
 * compares emitted declarations instead, which overlooks private members, `@internal` ones and elided types.
 *
 * It uses only what the syntax trees of all compiler versions have in common.
 */
export function outlineOf(file: ts.SourceFile, types: TypeReader): string {
  const Kind = types.enums.SyntaxKind;
  // In JavaScript, an assignment anywhere may declare a property.
  if (!/\.[cm]?tsx?$/.test(file.fileName)) return file.text;
  // An `import.meta` or a JSX tag in a body can be all that makes the file a module.
  const parts = [`${"externalModuleIndicator" in file && Boolean(file.externalModuleIndicator)}`];
  const variables = new Set<string>();
  const assigned = new Set<string>();
  const needs = new Set<string>();
  let copied = 0;

  const visit = (node: ts.Node, parent: ts.Node): void => {
    const { name, body } = node as Partial<ts.FunctionDeclaration>;
    if (name && [Kind.VariableDeclaration, Kind.Parameter, Kind.BindingElement].includes(node.kind))
      variables.add(name.text);
    const shown = body ? whatItsBodyShows(node as ts.FunctionLikeDeclaration, parent, types) : null;
    const hidden = shown === null ? undefined : body;
    node.forEachChild((child) => {
      if (child.pos !== hidden?.pos || child.end !== hidden.end) return visit(child, node);
      // Whether a callback uses `this` decides in which order its call's type arguments are inferred.
      const usesThis =
        scanBody(child, assigned, needs, Kind) &&
        (node.kind === Kind.FunctionExpression || parent.kind === Kind.ObjectLiteralExpression);
      parts.push(file.text.slice(copied, child.pos), `${usesThis} ${shown}`);
      copied = child.end;
    });
  };
  visit(file, file);
  // An assignment in any function ends a variable's narrowing in all closures, and so may alter an inferred type.
  const reassigned = [...assigned].filter((name) => variables.has(name)).sort();
  return [...parts, file.text.slice(copied), ...reassigned, ...[...needs].sort()].join("\0");
}

/** Null if the body itself has to count. */
function whatItsBodyShows(node: ts.FunctionLikeDeclaration, parent: ts.Node, types: TypeReader): string | null {
  const Kind = types.enums.SyntaxKind;
  if (node.kind === Kind.SetAccessor || node.type) return "";
  if (node.kind === Kind.Constructor) {
    // A property with neither a type nor a value takes its type from the constructor.
    const infersNothing = (parent as ts.ClassLikeDeclaration).members.every((member) => {
      const { kind, type, initializer } = member as ts.PropertyDeclaration;
      return kind !== Kind.PropertyDeclaration || type || initializer;
    });
    return infersNothing ? "" : null;
  }
  // Anywhere else a function may be a call's argument, and is then inferred anew for each overload that is tried.
  const standsAlone =
    node.kind === Kind.FunctionDeclaration ||
    (node.kind === Kind.MethodDeclaration && parent.kind === Kind.ClassDeclaration) ||
    parent.kind === Kind.VariableDeclaration ||
    parent.kind === Kind.PropertyDeclaration;
  return standsAlone ? describeReturnType(types, node) : null;
}

/**
 * Collects the names that a body may assign to, and the syntax in it that needs a global type: TypeScript 7 reports a
 * missing one only when it checks all files. Says whether the body uses `this`.
 */
function scanBody(body: ts.Node, assigned: Set<string>, needs: Set<string>, Kind: Kinds): boolean {
  let usesThis = false;
  const collect = (target: ts.Node): void => {
    if (target.kind === Kind.Identifier) assigned.add((target as ts.Identifier).text);
    if (
      ![Kind.PropertyAccessExpression, Kind.ElementAccessExpression, Kind.VariableDeclarationList].includes(target.kind)
    )
      target.forEachChild(collect);
  };
  const visit = (node: ts.Node): void => {
    if (node.kind === Kind.ThisKeyword || node.kind === Kind.ThisType) usesThis = true;
    if (node.kind === Kind.VariableDeclarationList && node.flags & USING)
      needs.add(`using ${node.flags & AWAIT_USING}`);
    if ((node as ts.FunctionExpression).asteriskToken) needs.add("generator");
    if (node.kind === Kind.BinaryExpression) {
      const { left, operatorToken } = node as ts.BinaryExpression;
      if (operatorToken.kind >= Kind.FirstAssignment && operatorToken.kind <= Kind.LastAssignment) collect(left);
    } else if (node.kind === Kind.PrefixUnaryExpression || node.kind === Kind.PostfixUnaryExpression) {
      const { operator, operand } = node as ts.PrefixUnaryExpression;
      if (operator === Kind.PlusPlusToken || operator === Kind.MinusMinusToken) collect(operand);
    } else if (node.kind === Kind.ForInStatement || node.kind === Kind.ForOfStatement) {
      collect((node as ts.ForInOrOfStatement).initializer);
    }
    node.forEachChild(visit);
  };
  visit(body);
  return usesThis;
}
