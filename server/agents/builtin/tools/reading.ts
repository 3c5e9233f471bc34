import type { Dirent } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { count, listSome } from "../../../core/base/text";
import { plainText } from "../context/working-set";
import { defineTool, fail, optional, PATH_ERRORS, type FileContext } from "./contract";
import { isPlainText, readDecoded } from "./file-text";
import { isInPackages, namesakes, scratchFiles } from "./places";

const MOST_ENTRIES = 300;

const BOTH_PHASES = ["plan", "edit"] as const;
const Text = z.object({ text: z.string() });
const showText = ({ text }: z.infer<typeof Text>): { output: string } => ({ output: text });

function firstOf(lines: readonly string[], most: number, advice: string): string {
  return [...lines.slice(0, most), ...(lines.length > most ? [`[${lines.length - most} more. ${advice}]`] : [])].join(
    "\n",
  );
}

export const readFile = defineTool({
  name: "read_file",
  description: "Read a text file, or a range of its lines. Read a file before you edit it.",
  effect: "none",
  phases: BOTH_PHASES,
  input: z.object({ path: z.string(), start_line: optional(z.number()), end_line: optional(z.number()) }),
  output: z.object({ text: z.string(), inView: z.boolean() }),
  errors: [...PATH_ERRORS, "binary_file", "out_of_range", "filtered_path", "wrong_encoding"],
  async run({ path, start_line, end_line }, context: FileContext) {
    const { mostOutput, isInView } = context;
    const bytes = await readDecoded(context, path);
    if (bytes.includes(0)) return fail("binary_file", `${path} is not text. Leave it alone.`);
    const lines = plainText(bytes)
      .split("\n")
      .map((line, at) => (context.numbersLines ? `${at + 1}\t${line}` : line));
    const from = Math.max(1, Math.floor(start_line ?? 1));
    const wanted = lines.slice(from - 1, end_line);
    if (wanted.length === 0)
      return fail("out_of_range", `${path} has ${count(lines.length, "line")}. Ask for a range in it.`);
    let room = mostOutput - 200;
    const shown = wanted.filter((line, index) => (room -= line.length + 1) >= 0 || index === 0);
    const to = from + shown.length - 1;
    const rest = shown.length < wanted.length ? `\n[For more, use start_line ${to + 1}.]` : "";
    const range = shown.length < lines.length ? `[lines ${from} to ${to} of ${lines.length}]\n` : "";
    const warning = isPlainText(bytes) ? "" : "[Not UTF-8: each \uFFFD stands for bytes that can't be shown.]\n";
    const text = warning + range + shown.join("\n") + rest || "[empty file]";
    return { text, inView: isInView(path, text) };
  },
  present: ({ text, inView }) =>
    inView ? { output: "Unchanged: its text is above. Use that.", inView } : { output: text },
});

export const listDirectory = defineTool({
  name: "list_directory",
  description:
    "List a folder, by default the repository's root. Like read_file and grep_search, it takes a path in node_modules too.",
  effect: "none",
  phases: BOTH_PHASES,
  input: z.object({ path: optional(z.string()) }),
  output: z.object({ entries: z.array(z.string()) }),
  errors: [...PATH_ERRORS, "not_a_folder"],
  async run({ path = "." }, context) {
    const files = scratchFiles(context, path) ?? context.files;
    files.resolve(path); // A path that is out of bounds has a refusal of its own.
    if (files.kindOf(path) !== "folder") {
      const meant = isInPackages(path) ? await namesakes(context, path) : [];
      const advice = meant.length > 0 ? `Did you mean ${listSome(meant, 3)}?` : "List its parent, or use read_file.";
      return fail("not_a_folder", `${path} is not a folder. ${advice}`);
    }
    const isFolder = (entry: Dirent): boolean =>
      entry.isSymbolicLink() ? files.kindOf(join(path, entry.name)) === "folder" : entry.isDirectory();
    return {
      entries: files
        .list(path)
        .map((entry) => (isFolder(entry) ? `${entry.name}/` : entry.name))
        .sort(),
    };
  },
  present: ({ entries }) => ({ output: firstOf(entries, MOST_ENTRIES, "Use grep_search.") || "[empty folder]" }),
});

export const gitDiff = defineTool({
  name: "git_diff",
  description: "Show everything that you have changed so far, as a diff.",
  effect: "none",
  phases: BOTH_PHASES,
  input: z.object({}),
  output: Text,
  errors: [],
  async run(_input, { workspace, snapshot }) {
    const { base, tree } = await snapshot();
    return { text: (await workspace.clone.patch(base, tree)) || "Nothing is changed yet." };
  },
  present: showText,
});
