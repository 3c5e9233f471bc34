import { z } from "zod";
import { messageOf } from "../../../core/base/errors";
import { firstLine, listSome } from "../../../core/base/text";
import { FileError } from "../../../workspace/files";
import { defineTool, fail, optional, PATH_ERRORS, type FileContext } from "./contract";
import { scratchFiles } from "./places";
import { compile, sieveFor } from "./search/pattern";
import { scanInThreads } from "./search/threads";
import { filesUnder, type Place } from "./search/walk";

const MOST_MATCHES = 100;

/** The files that git knows under a path. Only where it knows none, as in `node_modules`, are the others searched. */
async function filesToSearch(context: FileContext, path: string): Promise<{ root: string; places: Place[] }> {
  const scratch = scratchFiles(context, path);
  const files = scratch ?? context.files;
  const within = files.resolve(path);
  const isWanted = (file: string): boolean => within === "" || file === within || file.startsWith(`${within}/`);
  const known = scratch ? [] : (await context.paths()).filter(isWanted);
  if (known.length > 0 || (within === "" && !scratch))
    return { root: files.root, places: known.map((file) => ({ real: file, shown: file })) };

  const places = context.searchesIgnored ? await filesUnder(files, path, context.signal) : [];
  if (places.length === 0) throw new FileError("not_found", `${path} has no file to search. Leave out the path.`);
  return { root: files.root, places };
}

export const grepSearch = defineTool({
  name: "grep_search",
  description: "Find the lines that match a regular expression, in the whole repository or under a path.",
  effect: "none",
  phases: ["plan", "edit"],
  input: z.object({ pattern: z.string().min(1), path: optional(z.string()) }),
  output: z.object({ matches: z.array(z.string()), more: z.number(), named: z.array(z.string()) }),
  errors: [...PATH_ERRORS, "bad_pattern", "timeout"],
  async run({ pattern, path = "." }, context: FileContext) {
    const { root, places } = await filesToSearch(context, path);
    let expression: RegExp;
    try {
      expression = compile(pattern);
    } catch (error) {
      return fail("bad_pattern", `${messageOf(error)}. Escape characters such as ( and [.`);
    }

    const paths = places.map(({ real }) => real);
    const request = { root, paths, expression, sieve: sieveFor(expression), mostMatches: MOST_MATCHES };
    const found = await scanInThreads(request, context.signal);
    const nameOf = (file: number): string => places[file]?.shown ?? "";
    if ("stoppedAt" in found) {
      const cause = `The search took too long, and was stopped in ${nameOf(found.stoppedAt)}.`;
      return fail("timeout", `${cause} Use a simpler pattern or a narrower path.`);
    }
    return {
      matches: found.matches.map(({ file, line, text }) => `${nameOf(file)}:${firstLine(`${line}:${text}`, 240)}`),
      more: found.total - found.matches.length,
      named: found.named.map(nameOf),
    };
  },
  present({ matches, more, named }) {
    const lines = [...matches, ...(more > 0 ? [`[${more} more. Narrow the search.]`] : [])];
    // A model that wants a file often searches for its name.
    const hint = named.length > 0 ? ` To see ${listSome(named)}, use read_file.` : "";
    return { output: lines.join("\n") || `No line matches.${hint}` };
  },
});
