import { posix } from "node:path";
import ts from "typescript";
import { isTestFile } from "../server/findings/test-files";

export type Edit = "statement" | "comment" | "optionalParameter" | "wrongStatement" | "requiredParameter";

/** An exported function, and ways to edit it. Each `round` gives another text. */
export interface Target {
  file: string;
  name: string;
  importers: number;
  edits: Record<Edit, (round: number) => string>;
}

/** The function in the most widely imported file, among those whose return type is declared, or among the others. */
export function findTarget(sources: ReadonlyMap<string, string>, returnType: "declared" | "inferred"): Target | null {
  const stem = (path: string): string => path.replace(/(\/index)?(\.[cm]?[jt]sx?)?$/, "");
  const importers = new Map<string, number>();
  for (const [file, text] of sources) {
    const imported = ts
      .preProcessFile(text)
      .importedFiles.map(({ fileName }) => stem(posix.join(file, "..", fileName)));
    for (const path of new Set(imported)) importers.set(path, (importers.get(path) ?? 0) + 1);
  }
  const countFor = (file: string): number => importers.get(stem(file)) ?? 0;

  for (const [file, text] of [...sources].sort(([a], [b]) => countFor(b) - countFor(a))) {
    if (isTestFile(file)) continue;
    for (const [name, { body, type, parameters }] of exportedFunctions(file, text)) {
      if (!body || !ts.isBlock(body) || parameters.some(({ dotDotDotToken }) => dotDotDotToken)) continue;
      if (Boolean(type) !== (returnType === "declared")) continue;
      const insert = (at: number, added: string): string => text.slice(0, at) + added + text.slice(at);
      const start = body.statements.pos;
      const inBody = (line: string): string => insert(start, `\n${indentAt(text, start)}${line}`);
      const comma = parameters.length > 0 && !parameters.hasTrailingComma ? ", " : "";
      return {
        file,
        name,
        importers: countFor(file),
        edits: {
          statement: (round) => inBody(`void ${round};`),
          comment: (round) => inBody(`// Round ${round}.`),
          optionalParameter: (round) => insert(parameters.end, `${comma}_round?: ${round}`),
          wrongStatement: (round) => inBody(`void (${round} satisfies string);`),
          requiredParameter: (round) => insert(parameters.pos, `_round: ${round}, `),
        },
      };
    }
  }
  return null;
}

function indentAt(text: string, position: number): string {
  return /^\s*\n([\t ]*)/.exec(text.slice(position))?.[1] ?? "";
}

function exportedFunctions(file: string, text: string): [string, ts.FunctionLikeDeclaration][] {
  return ts
    .createSourceFile(file, text, ts.ScriptTarget.Latest)
    .statements.flatMap((statement): [string, ts.FunctionLikeDeclaration][] => {
      if (!ts.canHaveModifiers(statement) || ts.getModifiers(statement)?.[0]?.kind !== ts.SyntaxKind.ExportKeyword)
        return [];
      if (ts.isFunctionDeclaration(statement)) return [[statement.name?.text ?? "default", statement]];
      const variable = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0] : undefined;
      if (!variable?.initializer || !ts.isArrowFunction(variable.initializer) || !ts.isIdentifier(variable.name))
        return [];
      return [[variable.name.text, variable.initializer]];
    });
}
