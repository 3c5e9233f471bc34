import { isAbsolute, normalize } from "node:path";
import { z } from "zod";
import { listSome } from "../../../core/base/text";
import { isLockfile } from "../../../core/model/dependency-files";
import { Diagnostic } from "../../../core/model/verdict";
import { unfilterable } from "../../../repository/forms/filters";
import { FileError } from "../../../workspace/files";
import { LEAVE_FILTERED } from "../../../workspace/stored-form";
import { plainText } from "../context/working-set";
import { defineTool, fail, PATH_ERRORS, ToolFailure, type ToolContext, type ToolResult } from "./contract";
import { encodeFile, isPlainText, readDecoded, requireFit, requireWholeCharacters, unknownEncoding } from "./file-text";
import { nearestText } from "./nearest-text";
import { isInPackages, scratchFiles } from "./places";
import { newSyntaxError } from "./syntax-errors";
import { replacePassage, rewrite } from "./text-edits";

export const WRITE_ERRORS = [...PATH_ERRORS, "protected_path", "filtered_path", "wrong_encoding"] as const;

/** The file that writing to `asked` would change, or why the agent may not. */
export function writablePath(
  asked: string,
  { workspace, isProtected }: ToolContext,
): string | ToolFailure<"protected_path" | "forbidden_path"> {
  const path = workspace.files.resolve(asked);
  if (isProtected(path))
    return fail("protected_path", `${path} is protected. Do without changing it, or use ask_human.`);
  if (isLockfile(path) || isInPackages(path)) {
    return fail(
      "forbidden_path",
      `Only an install writes ${path}. Ask for packages with run_command, or edit package.json.`,
    );
  }
  return path;
}

/** The same, for the tools that can also write in the run's `/tmp`. */
async function pathToEdit(asked: string, context: ToolContext): Promise<ReturnType<typeof writablePath>> {
  if (context.scratch?.holds(asked)) return normalize(asked);
  const path = writablePath(asked, context);
  if (path instanceof ToolFailure) return path;
  // Recording the write would refuse it too, but only after the file's stored form had been taken for its text.
  const filter = (await context.conversionFor(path)).filterOf(path);
  if (filter) throw new FileError("filtered_path", `${unfilterable(filter, [path])} ${LEAVE_FILTERED}`);
  return path;
}

const Written = z.object({
  path: z.string(),
  replaced: z.instanceof(Buffer).optional(),
  syntaxError: Diagnostic.nullable(),
});
type Written = z.infer<typeof Written>;

async function save(context: ToolContext, path: string, bytes: Buffer, replaced: Buffer | undefined): Promise<Written> {
  const scratch = scratchFiles(context, path);
  (scratch ?? context.files).write(path, scratch ? bytes : await encodeFile(context, path, bytes));
  return { path, replaced, syntaxError: newSyntaxError(path, bytes, replaced) };
}

/** A broken edit stays, since it may be the first half of a good one. */
function report(done: string, { path, replaced, syntaxError }: Written): Omit<ToolResult, "error"> {
  // Only a path in /tmp is absolute, and what is there is no part of the change.
  const written = isAbsolute(path) ? {} : { wrote: [path], replaced };
  if (!syntaxError) return { output: done, ...written };
  const { line, code, message, context } = syntaxError;
  const warning = `It now has a syntax error at line ${line}, which you must fix. ${code}: ${message}`;
  return {
    output: `${done} ${warning}${context && `\n> ${context}`}`,
    ...written,
    typeErrors: [syntaxError],
  };
}

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace one passage of a file. old_content must occur exactly once, so include enough lines.",
  effect: "local",
  phases: ["edit"],
  instant: true,
  input: z.object({ path: z.string(), old_content: z.string().min(1), new_content: z.string() }),
  output: Written.extend({ line: z.number() }),
  errors: [...WRITE_ERRORS, "no_match", "ambiguous", "no_change"],
  async run({ path: asked, old_content, new_content }, context) {
    const path = await pathToEdit(asked, context);
    if (path instanceof ToolFailure) return path;
    if (old_content === new_content)
      return fail("no_change", "new_content is the same as old_content. Put the text as it should be in new_content.");
    const before = await readDecoded(context, path);
    requireFit(path, before, isPlainText(before) ? new_content : old_content + new_content);
    const result = replacePassage(before, old_content, new_content);
    if ("bytes" in result) {
      requireWholeCharacters(path, before, result.bytes);
      return { ...(await save(context, path, result.bytes, before)), line: result.line };
    }
    if (result.matches.length > 0) {
      const where = `${result.matches.length} times, at lines ${listSome(result.matches.map(String))}`;
      return fail("ambiguous", `${path} has that passage ${where}. Add the lines around the one you mean.`);
    }
    const nearest = nearestText(plainText(before), old_content);
    // Shown the nearest text, which is its own edit, a small model sends the same call again.
    if (new_content.trim() && nearest?.text.trim() === new_content.trim())
      return fail(
        "no_change",
        `${path} holds new_content already, at line ${nearest.line}. Make another edit or, if the goal is met, call finish.`,
      );
    const advice = nearest
      ? `Copy its present text exactly. The nearest is at line ${nearest.line}:\n${nearest.text}`
      : "Read the file again, and copy its present text.";
    return fail("no_match", `${path} lacks that passage. ${advice}`);
  },
  present: (written) => report(`Edited ${written.path} at line ${written.line}.`, written),
});

export const writeFile = defineTool({
  name: "write_file",
  description: "Create a file, or replace all of one. For part of a file, use edit_file.",
  effect: "local",
  phases: ["edit"],
  instant: true,
  input: z.object({ path: z.string(), content: z.string() }),
  output: Written,
  errors: WRITE_ERRORS,
  async run({ path: asked, content }, context) {
    const path = await pathToEdit(asked, context);
    if (path instanceof ToolFailure) return path;
    const exists = (scratchFiles(context, path) ?? context.files).kindOf(path) !== null;
    const before = exists ? await readDecoded(context, path) : undefined;
    // The model was shown other characters than the file has, so not even its ASCII can be trusted to keep them.
    if (before && !isPlainText(before)) throw unknownEncoding(path);
    requireFit(path, before, content);
    return save(context, path, before ? rewrite(before, content) : Buffer.from(content), before);
  },
  present: (written) => report(`${written.replaced ? "Replaced" : "Created"} ${written.path}.`, written),
});
