import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { count, listSome } from "../../../core/base/text";
import { defineTool, fail, optional, ToolFailure } from "./contract";
import { writablePath, WRITE_ERRORS } from "./editing";
import { isPlainText } from "./file-text";
import { LanguageServiceError } from "./language-service";
import { applyEdits, editsToMoveFile, editsToRenameSymbol, type Edits } from "./rename-edits";

const IDENTIFIER = /^[\p{ID_Start}$_#][\p{ID_Continue}$]*$/u;

export const rename = defineTool({
  name: "rename",
  description: "Rename a symbol declared in path or, without symbol, move that file. Every importer is updated.",
  effect: "local",
  phases: ["edit"],
  input: z.object({ path: z.string(), symbol: optional(z.string()), to: z.string() }),
  output: z.object({ paths: z.array(z.string()) }),
  errors: [...WRITE_ERRORS, "cannot_rename"],
  async run({ path: asked, symbol, to }, context) {
    const { workspace, signal } = context;
    const path = writablePath(asked, context);
    if (path instanceof ToolFailure) return path;
    workspace.files.read(path);
    const destination = symbol ? path : writablePath(to, context);
    if (destination instanceof ToolFailure) return destination;
    if (symbol && !IDENTIFIER.test(to))
      return fail("cannot_rename", `${to} is not an identifier. Choose another name.`);
    if (!symbol && existsSync(join(workspace.root, destination)))
      return fail("cannot_rename", `${to} exists. Choose another path.`);
    const encodingOf = async (file: string): Promise<string | undefined> =>
      (await context.conversionFor(file)).encodingOf(file);
    if ((await encodingOf(path)) !== (await encodingOf(destination)))
      return fail(
        "cannot_rename",
        `Git's attributes give ${to} another encoding than ${path}. Write it with write_file.`,
      );

    let edits: Edits;
    try {
      edits = await (symbol
        ? editsToRenameSymbol(workspace, path, symbol, to, signal)
        : editsToMoveFile(workspace, path, destination, signal));
    } catch (error) {
      if (!(error instanceof LanguageServiceError)) throw error;
      return fail("cannot_rename", `${error.message} Check the name, or use edit_file.`);
    }

    // All or nothing: every file is checked before the first is written.
    const updated = new Map<string, Buffer>();
    for (const [file, changes] of edits) {
      const allowed = writablePath(file, context);
      if (allowed instanceof ToolFailure) return allowed;
      const bytes = workspace.files.read(allowed);
      if (!isPlainText(bytes) || (await encodingOf(allowed)))
        return fail("cannot_rename", `${file} is not UTF-8. Use edit_file.`);
      updated.set(allowed, Buffer.from(applyEdits(bytes.toString(), changes)));
    }
    if (!symbol) workspace.files.write(destination, new Uint8Array());
    for (const [file, bytes] of updated) workspace.files.write(file, bytes);
    // A real move over the placeholder keeps the file's mode.
    if (!symbol) renameSync(join(workspace.root, path), join(workspace.root, destination));
    return { paths: [...new Set([path, destination, ...updated.keys()])] };
  },
  present: ({ paths }) => ({
    output: `Renamed, in ${count(paths.length, "file")}: ${listSome(paths, 10)}.`,
    wrote: paths,
  }),
});
