import { setImmediate as breathe } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import { z } from "zod";
import { messageOf } from "../../../core/base/errors";
import { firstLine, listSome } from "../../../core/base/text";
import { isWithin } from "../../../gate/paths";
import { awakeNow } from "../../../system/awake-clock";
import { FileError, type WorkspaceFiles } from "../../../workspace/files";
import { plainText } from "../context/working-set";
import { defineTool, fail, optional, PATH_ERRORS, type FileContext } from "./contract";

const MOST_MATCHES = 100;
const FILES_PER_BATCH = 100;
/** A batch holds up the server's thread, so a pattern that never ends must be stopped soon. */
const BATCH_TIMEOUT_MS = 2000;
const SEARCH_TIMEOUT_MS = 60_000;

const POSIX_CLASSES = new Map(
  Object.entries({
    alpha: "a-zA-Z",
    alnum: "a-zA-Z\\d",
    digit: "\\d",
    lower: "a-z",
    upper: "A-Z",
    space: "\\s",
    blank: " \\t",
  }),
);

/** Models write patterns as for grep, so two of its ways are taken too: a leading (?i), and classes such as [[:digit:]]. */
function compile(pattern: string): RegExp {
  const source = pattern
    .replace(/^\(\?i\)/, "")
    .replace(/\[:(\w+):\]/g, (whole, name: string) => POSIX_CLASSES.get(name) ?? whole);
  return new RegExp(source, (pattern.startsWith("(?i)") ? "i" : "") + (/\\p\{/i.test(source) ? "u" : ""));
}

// Nothing but a script's time-out can interrupt a regular expression.
const callWork = new Script("work()");
const scope = createContext({});

function finishesInTime(work: () => void): boolean {
  try {
    callWork.runInContext(Object.assign(scope, { work }), { timeout: BATCH_TIMEOUT_MS });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return false;
    throw error;
  } finally {
    scope.work = null;
  }
}

function linesOf(files: WorkspaceFiles, path: string): string[] {
  try {
    const bytes = files.read(path);
    return bytes.includes(0) ? [] : plainText(bytes).split("\n");
  } catch (error) {
    if (error instanceof FileError) return [];
    throw error;
  }
}

export const grepSearch = defineTool({
  name: "grep_search",
  description: "Find the lines that match a regular expression, in the whole repository or under a path.",
  effect: "none",
  phases: ["plan", "edit"],
  input: z.object({ pattern: z.string().min(1), path: optional(z.string()) }),
  output: z.object({ matches: z.array(z.string()), more: z.number(), named: z.array(z.string()) }),
  errors: [...PATH_ERRORS, "bad_pattern", "timeout"],
  async run({ pattern, path = "." }, { files, paths, signal }: FileContext) {
    const within = files.resolve(path) || ".";
    let expression: RegExp;
    try {
      expression = compile(pattern);
    } catch (error) {
      return fail("bad_pattern", `${messageOf(error)}. Escape characters such as ( and [.`);
    }

    const found = { matches: [] as string[], more: 0, named: [] as string[] };
    const left = (await paths()).filter((file) => isWithin(within, file));
    if (left.length === 0 && within !== ".")
      return fail("not_found", `${path} has no file to search. Leave out the path.`);
    const deadline = awakeNow() + SEARCH_TIMEOUT_MS;
    while (left.length > 0) {
      const batch = left.splice(0, FILES_PER_BATCH).map((file) => ({ file, lines: linesOf(files, file) }));
      const search = (): void => {
        for (const { file, lines } of batch) {
          if (expression.test(file)) found.named.push(file);
          for (const [at, line] of lines.entries()) {
            if (!expression.test(line)) continue;
            if (found.matches.length === MOST_MATCHES) found.more++;
            else found.matches.push(firstLine(`${file}:${at + 1}:${line.slice(0, 500)}`, 240));
          }
        }
      };
      if (awakeNow() > deadline || !finishesInTime(search))
        return fail("timeout", "The search took too long. Use a simpler pattern or a narrower path.");
      await breathe(undefined, { signal });
    }
    return found;
  },
  present({ matches, more, named }) {
    const lines = [...matches, ...(more > 0 ? [`[${more} more. Narrow the search.]`] : [])];
    // A model that wants a file often searches for its name.
    const hint = named.length > 0 ? ` To see ${listSome(named)}, use read_file.` : "";
    return { output: lines.join("\n") || `No line matches.${hint}` };
  },
});
