import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { isLockfile } from "../../run/dependency-files";
import { defineTool, fail, PATH_ERRORS, ToolFailure, type ToolContext } from "./contract";
import { replacePassage, rewrite } from "./text-edits";

export const WRITE_ERRORS = [...PATH_ERRORS, "protected_path"] as const;

/** The file that writing to `asked` would change, or why the agent may not. */
export function writablePath(
  asked: string,
  { workspace, isProtected }: ToolContext,
): string | ToolFailure<"protected_path" | "forbidden_path"> {
  const path = workspace.files.resolve(asked);
  if (isProtected(path))
    return fail("protected_path", `${path} is protected. Do without changing it, or use ask_human.`);
  if (isLockfile(path) || path.split("/").includes("node_modules")) {
    return fail(
      "forbidden_path",
      `Only an install writes ${path}. Ask for packages with run_command, or edit package.json.`,
    );
  }
  return path;
}

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace one passage of a file. old_content must occur exactly once, so include enough lines.",
  effect: "local",
  phases: ["edit"],
  input: z.object({ path: z.string(), old_content: z.string().min(1), new_content: z.string() }),
  output: z.object({ path: z.string(), line: z.number() }),
  errors: [...WRITE_ERRORS, "no_match", "ambiguous"],
  run({ path: asked, old_content, new_content }, context) {
    const path = writablePath(asked, context);
    if (path instanceof ToolFailure) return path;
    const replaced = replacePassage(context.workspace.files.read(path), old_content, new_content);
    if ("matches" in replaced) {
      return replaced.matches === 0
        ? fail("no_match", `${path} lacks that passage. Read the file again, and copy its present text.`)
        : fail(
            "ambiguous",
            `${path} has that passage ${replaced.matches} times. Add the lines around the one you mean.`,
          );
    }
    context.workspace.files.write(path, replaced.bytes);
    return { path, line: replaced.line };
  },
  present: ({ path, line }) => ({ output: `Edited ${path} at line ${line}.`, wrote: [path] }),
});

export const writeFile = defineTool({
  name: "write_file",
  description: "Create a file, or replace all of one. For part of a file, use edit_file.",
  effect: "local",
  phases: ["edit"],
  input: z.object({ path: z.string(), content: z.string() }),
  output: z.object({ path: z.string(), created: z.boolean() }),
  errors: WRITE_ERRORS,
  run({ path: asked, content }, context) {
    const path = writablePath(asked, context);
    if (path instanceof ToolFailure) return path;
    const { files, root } = context.workspace;
    const created = !existsSync(join(root, path));
    files.write(path, created ? Buffer.from(content) : rewrite(files.read(path), content));
    return { path, created };
  },
  present: ({ path, created }) => ({ output: `${created ? "Created" : "Replaced"} ${path}.`, wrote: [path] }),
});
