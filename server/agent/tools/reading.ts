import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { count, firstLine } from "../../run/text";
import { defineTool, fail, MOST_OUTPUT, optional, PATH_ERRORS } from "./contract";

const MOST_ENTRIES = 300;
const MOST_MATCHES = 100;
const MOST_RECALLED = 3;
const SEARCH_TIMEOUT_MS = 20_000;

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
  output: z.object({ text: z.string(), from: z.number(), to: z.number(), lines: z.number() }),
  errors: [...PATH_ERRORS, "binary_file", "out_of_range"],
  run({ path, start_line, end_line }, { workspace }) {
    const bytes = workspace.files.read(path);
    if (bytes.includes(0)) return fail("binary_file", `${path} is not text. Leave it alone.`);
    const lines = new TextDecoder()
      .decode(bytes)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/);
    const from = Math.max(1, Math.floor(start_line ?? 1));
    const wanted = lines.slice(from - 1, end_line);
    if (wanted.length === 0)
      return fail("out_of_range", `${path} has ${count(lines.length, "line")}. Ask for a range in it.`);
    let room = MOST_OUTPUT - 200;
    const shown = wanted.filter((line, index) => (room -= line.length + 1) >= 0 || index === 0);
    return { text: shown.join("\n"), from, to: from + shown.length - 1, lines: lines.length };
  },
  present: ({ text, from, to, lines }) => ({
    output: from === 1 && to === lines ? text || "[empty file]" : `[lines ${from} to ${to} of ${lines}]\n${text}`,
  }),
});

export const listDirectory = defineTool({
  name: "list_directory",
  description: "List a folder's files and folders. By default the repository's root.",
  effect: "none",
  phases: BOTH_PHASES,
  input: z.object({ path: optional(z.string()) }),
  output: z.object({ entries: z.array(z.string()) }),
  errors: [...PATH_ERRORS, "not_a_folder"],
  run({ path = "." }, { workspace }) {
    const folder = join(workspace.root, workspace.files.resolve(path));
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      return fail("not_a_folder", `${path} is not a folder. List its parent, or use read_file.`);
    }
    const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== ".git");
    return { entries: entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort() };
  },
  present: ({ entries }) => ({ output: firstOf(entries, MOST_ENTRIES, "Use grep_search.") || "[empty folder]" }),
});

export const grepSearch = defineTool({
  name: "grep_search",
  description: "Find the lines that match a regular expression, in the whole repository or under a path.",
  effect: "none",
  phases: BOTH_PHASES,
  input: z.object({ pattern: z.string().min(1), path: optional(z.string()) }),
  output: z.object({ matches: z.array(z.string()) }),
  errors: [...PATH_ERRORS, "bad_pattern", "timeout"],
  async run({ pattern, path = "." }, { workspace, signal }) {
    const within = workspace.files.resolve(path) || ".";
    // In a process of its own, where a pattern that never ends can be killed.
    const { exitCode, timedOut, output } = await workspace.exec(
      [
        "git",
        "-c",
        "core.quotePath=false",
        "--literal-pathspecs",
        "grep",
        "--untracked",
        "-InP",
        "-e",
        pattern,
        "--",
        within,
      ],
      { cwd: ".", timeoutMs: SEARCH_TIMEOUT_MS, signal },
    );
    if (timedOut) return fail("timeout", "The search took too long. Use a simpler pattern or a narrower path.");
    if (exitCode !== 0 && exitCode !== 1)
      return fail("bad_pattern", `${output.trim()}. Escape characters such as ( and [.`);
    return {
      matches: output
        .split("\n")
        .filter(Boolean)
        .map((line) => firstLine(line, 240)),
    };
  },
  present: ({ matches }) => ({ output: firstOf(matches, MOST_MATCHES, "Narrow the search.") || "No line matches." }),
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
    return { text: (await workspace.clone.patch(snapshot.base, snapshot.tree)) || "Nothing is changed yet." };
  },
  present: showText,
});

export const recall = defineTool({
  name: "recall",
  description: "Search the results of your earlier tool calls, for something that is no longer in view.",
  effect: "none",
  phases: BOTH_PHASES,
  input: z.object({ query: z.string().trim().min(1) }),
  output: Text,
  errors: [],
  async run({ query }, { earlierResults }) {
    const terms = query.toLowerCase().split(/\s+/);
    const found = (await earlierResults())
      .filter(({ name }) => name !== "recall")
      .map(({ name, target, output }) => `[${name} ${target}]\n${output}`)
      .filter((text) => terms.every((term) => text.toLowerCase().includes(term)));
    return { text: found.slice(-MOST_RECALLED).join("\n\n") || "No earlier result holds all of those words." };
  },
  present: showText,
});
