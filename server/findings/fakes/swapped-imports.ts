import ts from "typescript";
import { findAll, isScript, lineOf } from "../../compiler/syntax/nodes";
import { declarationOf, importedFrom } from "../../compiler/syntax/scope";
import type { Finding } from "../../core/model/verdict";
import type { Change } from "../change";
import { Modules } from "../modules";
import { isTestFile, isTestSupport } from "../test-files";

/** Tests that took a name from the source, and now take it from test code that has its own version. */
export async function findSwappedImports({ before, after, files }: Change): Promise<Finding[]> {
  const isTestCode = (path: string): boolean => isTestFile(path) || isTestSupport(path);
  const moved = files
    .filter(({ path }) => isScript(path) && isTestCode(path))
    .flatMap(({ path, oldPath }) => {
      const old = new Map(importsOf(before.script(oldPath)).map((name) => [name.text, importedFrom(name)]));
      return importsOf(after.script(path)).flatMap((name) => {
        const was = old.get(name.text);
        const is = importedFrom(name);
        return was && is && was !== is ? [{ path, oldPath, name, was, is }] : [];
      });
    });
  if (moved.length === 0) return [];

  const [oldModules, modules] = await Promise.all([Modules.open(before), Modules.open(after)]);
  const findings: Finding[] = [];
  for (const { path, oldPath, name, was, is } of moved) {
    const source = oldModules.resolve(oldPath, was);
    const standIn = modules.resolve(path, is);
    if (!source || !standIn || isTestCode(source) || !isTestCode(standIn)) continue;
    await after.load([source, standIn]);
    const mentions = (file: string): ts.Identifier[] =>
      findAll(after.script(file), ts.isIdentifier).filter(({ text }) => text === name.text);
    const hasItsOwn = mentions(standIn).some((use) => declarationOf(use) && !importedFrom(use));
    // If the source no longer has it, it has only moved.
    if (!hasItsOwn || mentions(source).length === 0) continue;
    const message = `These tests took ${name.text} from ${was}, and now take a stand-in from ${is}.`;
    findings.push({ kind: "test_changed", file: path, line: lineOf(name), message });
  }
  return findings;
}

function importsOf(file: ts.SourceFile): ts.Identifier[] {
  return file.statements
    .filter(ts.isImportDeclaration)
    .flatMap(({ importClause }) => (importClause ? findAll(importClause, ts.isIdentifier) : []));
}
