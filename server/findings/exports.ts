import { posix } from "node:path";
import ts from "typescript";
import { digest, findAll, isScript, lineOf, shapeOf } from "../compiler/syntax/nodes";
import { bindingsOf } from "../compiler/syntax/scope";
import type { Finding } from "../core/model/verdict";
import type { Change, ChangeSide } from "./change";
import { fileAt } from "./modules";
import { pairUp } from "./pairing";
import { isTestFile } from "./test-files";

interface Export {
  file: string;
  name: string;
  line: number;
  /** Where it is declared, as opposed to passed on. */
  declaration: ts.Node | null;
}

export interface ExportChanges {
  findings: Finding[];
  /** The new name of each export that changed nothing but its name, and of each such method, whose old one has a dot before it. */
  renamed: Map<string, string>;
  /** The product's exports that are now declared in another of its files. */
  moved: Set<string>;
}

/** Exports that a file no longer has. A deleted file has a finding of its own. */
export async function compareExports({ before, after, files }: Change): Promise<ExportChanges> {
  const old: Export[] = [];
  const now: Export[] = [];
  for (const { path, oldPath } of files.filter(({ path }) => isScript(path))) {
    for (const item of await exportsOf(before, oldPath)) old.push({ ...item, file: path });
    for (const item of await exportsOf(after, path)) now.push(item);
  }
  const inPlace = pairUp(old, now, [({ file, name }) => [file, name]]);
  const declared = (items: Export[]): Export[] => items.filter(({ declaration }) => declaration);
  const onOneSide = (was: Export, is: Export): boolean => isTestFile(was.file) === isTestFile(is.file);
  const moved = pairUp(
    declared(inPlace.removed),
    declared(inPlace.added),
    [({ name }) => name],
    (was, is) => was.name !== "default" && onOneSide(was, is),
  );
  const renames = pairUp(moved.removed, moved.added, [namelessShape], onOneSide).pairs;
  const renamed = new Map(renames.map(([was, is]) => [was.name, is.name]));
  for (const [was, is] of [...inPlace.pairs, ...moved.pairs]) {
    const { removed, added } = pairUp(methodsOf(was), methodsOf(is), [({ name }) => name]);
    for (const [old, now] of pairUp(removed, added, [namelessShape]).pairs) renamed.set(`.${old.name}`, now.name);
  }
  const homes = new Map(moved.pairs);

  const findings = inPlace.removed
    .filter(({ file }) => after.files.has(file) && !isTestFile(file))
    .map((item): Finding => {
      const { file, name, line } = item;
      const home = homes.get(item)?.file;
      const fate = home ? `moved to ${home}` : renamed.has(name) ? `was renamed to ${renamed.get(name)}` : "is gone";
      return { kind: "export_removed", file, line, message: `The export ${name} ${fate}.` };
    });
  const inProduct = moved.pairs.flatMap(([{ file, name }]) => (isTestFile(file) ? [] : name));
  return { findings, renamed, moved: new Set(inProduct) };
}

function methodsOf(owner: Export): Export[] {
  const methods = owner.declaration ? findAll(owner.declaration, ts.isMethodDeclaration) : [];
  return methods.map((declaration) => ({ ...owner, name: declaration.name.getText(), declaration }));
}

function namelessShape({ name, declaration }: Export): string {
  return declaration
    ? digest(shapeOf(declaration, (node) => (ts.isIdentifier(node) && node.text === name ? "" : undefined)))
    : "";
}

async function exportsOf(side: ChangeSide, file: string, seen = new Set<string>()): Promise<Export[]> {
  if (seen.has(file)) return [];
  seen.add(file);
  await side.load([file]);
  const found = new Map<string, Export>();
  for (const statement of side.script(file).statements) {
    const add = (name: string, node: ts.Node, declaration: ts.Node | null): void =>
      void found.set(name, { file, name, line: lineOf(node), declaration });
    const has = (kind: ts.SyntaxKind): boolean =>
      ts.canHaveModifiers(statement) && (ts.getModifiers(statement) ?? []).some((modifier) => modifier.kind === kind);

    if (ts.isExportDeclaration(statement)) {
      const { exportClause: clause, moduleSpecifier: from } = statement;
      const specifier = from && ts.isStringLiteral(from) ? from.text : "";
      const target = specifier.startsWith(".") && fileAt(side, posix.join(posix.dirname(file), specifier));
      if (clause) {
        for (const item of ts.isNamedExports(clause) ? clause.elements : [clause])
          add(item.name.text, item, from ? null : item);
      } else if (target) {
        for (const { name } of await exportsOf(side, target, seen))
          if (name !== "default" && !found.has(name)) add(name, statement, null);
      } else add(`* from "${specifier}"`, statement, null);
    } else if (ts.isExportAssignment(statement) || has(ts.SyntaxKind.DefaultKeyword)) {
      add("default", statement, statement);
    } else if (has(ts.SyntaxKind.ExportKeyword)) {
      const declarations = ts.isVariableStatement(statement)
        ? statement.declarationList.declarations.flatMap(bindingsOf)
        : [statement];
      for (const item of declarations)
        add(ts.getNameOfDeclaration(item as ts.Declaration)?.getText() ?? "", item, item);
    }
  }
  return [...found.values()];
}
