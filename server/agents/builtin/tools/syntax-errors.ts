import ts from "typescript";
import { isScript } from "../../../compiler/syntax/nodes";
import { firstLine } from "../../../core/base/text";
import type { Diagnostic } from "../../../core/model/verdict";
import { plainText } from "../context/working-set";

const LARGEST_PARSED = 1_000_000;

/** The public way to the parser's errors is through a program, which takes as long to make as the parse does. */
type Parsed = ts.SourceFile & { parseDiagnostics: ts.DiagnosticWithLocation[] };

/** The first syntax error of a file that was just written, unless it had that one before. Later ones follow from it. */
export function newSyntaxError(path: string, bytes: Buffer, before: Buffer | undefined): Diagnostic | null {
  if (bytes.length > LARGEST_PARSED || !(isScript(path) || path.endsWith(".json"))) return null;
  const text = plainText(bytes);
  const oldText = before ? plainText(before) : "";
  // Parsing is most of what an edit costs. Replacing valid statements with valid ones can't break the rest of the file.
  if (isScript(path) && changedStatements(oldText, text)?.every((part) => syntaxErrors(path, part).length === 0))
    return null;
  const errors = syntaxErrors(path, text);
  const old = errors.length > 0 ? syntaxErrors(path, oldText) : [];
  return (
    errors.find(({ code, context }) => !old.some((other) => other.code === code && other.context === context)) ?? null
  );
}

/**
 * The top-level statements around a change, before and after it, going by the lines that begin with "export". Null if
 * the change touches a sign that could end a comment or a template in which such a line only seems to begin one.
 */
function changedStatements(oldText: string, text: string): string[] | null {
  const beforeExports = /^(?=export )/m;
  const was = oldText.split(beforeExports);
  const is = text.split(beforeExports);
  const first = is.findIndex((part, at) => part !== was[at]);
  const keptAtEnd = is.toReversed().findIndex((part, back) => part !== was.at(-1 - back));
  if (first < 0 || keptAtEnd < 0 || first + keptAtEnd > Math.min(was.length, is.length)) return null;
  const parts = [was, is].map((all) => all.slice(first, all.length - keptAtEnd).join(""));
  const [oldSigns, signs] = parts.map((part) => part.match(/`|\$\{|\*\//g)?.join());
  return oldSigns === signs ? parts : null;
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
