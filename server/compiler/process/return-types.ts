import type ts from "typescript";

/** What it takes to read types alike in every compiler version. */
export interface TypeReader {
  enums: Pick<typeof ts, "SyntaxKind" | "TypeFlags" | "TypeFormatFlags" | "ObjectFlags" | "SymbolFlags">;
  checker: ts.TypeChecker;
  membersOf(type: ts.Type): readonly ts.Type[];
  aliasOf(type: ts.Type): { symbol: ts.Symbol | undefined; typeArguments: readonly ts.Type[] };
  /** Whether a literal type becomes `string`, `number` or `boolean` in a `let`. It prints the same either way. */
  widens(literal: ts.Type): boolean;
  declarationOf(symbol: ts.Symbol): ts.Node | undefined;
}

const MAX_DEPTH = 6;

class Indescribable extends Error {}

/**
 * A text that is equal for two versions of a function only if their inferred return types are. Null where that is hard
 * to be sure of, as for a class or a function that the body makes.
 */
export function describeReturnType(reader: TypeReader, node: ts.SignatureDeclaration): string | null {
  const { checker, enums } = reader;
  const signature = checker.getSignatureFromDeclaration(node);
  if (!signature || checker.getTypePredicateOfSignature(signature)) return null;
  const type = checker.getReturnTypeOfSignature(signature);
  try {
    // The printed type has the shape, but two types of one name print alike.
    return `${originsOf(reader, type, 0)} ${checker.typeToString(type, undefined, enums.TypeFormatFlags.NoTruncation)}`;
  } catch (error) {
    if (error instanceof Indescribable) return null;
    throw error;
  }
}

/** Where each named part of a type is declared. */
function originsOf(reader: TypeReader, type: ts.Type, depth: number): string {
  const { checker, enums } = reader;
  const { TypeFlags: Is, ObjectFlags, SymbolFlags } = enums;
  if (depth > MAX_DEPTH) throw new Indescribable();
  const all = (types: readonly ts.Type[]): string =>
    `(${types.map((each) => originsOf(reader, each, depth + 1)).join()})`;

  if (type.flags & (Is.String | Is.Number | Is.BigInt | Is.ESSymbol | Is.Void | Is.Undefined | Is.Null)) return "";
  if (type.flags & (Is.Unknown | Is.Never | Is.NonPrimitive)) return "";
  // The type of an expression that has an error prints as `any` too.
  if (type.flags & Is.Any) return `${(type as { intrinsicName?: string }).intrinsicName}`;
  const symbol = type.getSymbol();
  if (type.flags & Is.Literal) return `${reader.widens(type)}${symbol ? placeOf(reader, symbol) : ""}`;
  const alias = reader.aliasOf(type);
  if (alias.symbol) return placeOf(reader, alias.symbol) + all(alias.typeArguments);
  if (type.flags & Is.UnionOrIntersection) return all(reader.membersOf(type));
  if (type.flags & Is.TypeParameter && symbol) return placeOf(reader, symbol);

  const objectFlags = type.flags & Is.Object ? (type as ts.ObjectType).objectFlags : 0;
  // A tuple has no symbol.
  if (objectFlags & ObjectFlags.Reference)
    return (symbol ? placeOf(reader, symbol) : "") + all(checker.getTypeArguments(type as ts.TypeReference));
  if (objectFlags & ObjectFlags.ClassOrInterface && symbol) return placeOf(reader, symbol);
  if (objectFlags & ObjectFlags.Anonymous && symbol && symbol.flags & SymbolFlags.ObjectLiteral) {
    const properties = checker.getPropertiesOfType(type);
    // An accessor may take another type than it gives.
    if (properties.some(({ flags }) => flags & SymbolFlags.Accessor)) throw new Indescribable();
    const indexed = checker.getIndexInfosOfType(type).length > 0;
    if (!indexed) return all(properties.map((property) => checker.getTypeOfSymbol(property)));
  }
  throw new Indescribable();
}

/** The path to a declaration, which no edit to a function's body moves. */
function placeOf(reader: TypeReader, symbol: ts.Symbol): string {
  const { SyntaxKind } = reader.enums;
  let place = "";
  for (let node = reader.declarationOf(symbol); node && node.kind !== SyntaxKind.Block; node = node.parent) {
    if (node.kind === SyntaxKind.SourceFile) return `${(node as ts.SourceFile).fileName}${place}`;
    // An arrow function's body need not be a block.
    if (node.kind === SyntaxKind.ClassExpression) break;
    place = `/${node.kind} ${(node as { name?: ts.Identifier }).name?.text}${place}`;
  }
  throw new Indescribable();
}
