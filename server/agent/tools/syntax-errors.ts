import ts from "typescript";
import { isScript } from "../../gate/findings/syntax";
import { firstLine } from "../../run/text";
import type { Diagnostic } from "../../run/verdict";
import { plainText } from "../context/working-set";

const LARGEST_PARSED = 1_000_000;

/** The public way to the parser's errors is through a program, which takes as long to make as the parse does. */
type Parsed = ts.SourceFile & { parseDiagnostics: ts.DiagnosticWithLocation[] };

/** The first syntax error of a file that was just written, unless it had that one before. Later ones follow from it. */
export function newSyntaxError(path: string, bytes: Buffer, before: Buffer | undefined): Diagnostic | null {
  if (bytes.length > LARGEST_PARSED || !(isScript(path) || path.endsWith(".json"))) return null;
  const errors = syntaxErrors(path, plainText(bytes));
  const old = errors.length > 0 && before ? syntaxErrors(path, plainText(before)) : [];
  return (
    errors.find(({ code, context }) => !old.some((other) => other.code === code && other.context === context)) ?? null
  );
}

function syntaxErrors(path: string, text: string): Diagnostic[] {
  const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const file = ts.createSourceFile(path, text, options) as Parsed;
  return file.parseDiagnostics.map(({ start, code, messageText }) => {
    const { line, character } = file.getLineAndCharacterOfPosition(start);
    const context = firstLine(text.slice(start - character, start + 200).split("\n")[0] ?? "", 200);
    const message = ts.flattenDiagnosticMessageText(messageText, " ");
    return { file: path, line: line + 1, column: character + 1, code: `TS${code}`, message, context };
  });
}
