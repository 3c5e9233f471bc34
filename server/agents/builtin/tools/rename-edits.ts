import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { splitNul } from "../../../repository/git";
import type { Workspace } from "../../../workspace/workspace";
import { LanguageServiceError, withLanguageService, type AskService } from "./language-service";

const Position = z.object({ line: z.number(), offset: z.number() });
type Position = z.infer<typeof Position>;
const Span = z.object({ start: Position, end: Position });

export type TextEdit = z.infer<typeof Span> & { newText: string };
/** By path from the workspace's root. */
export type Edits = Map<string, TextEdit[]>;

const NavigationTree = z.object({
  text: z.string(),
  nameSpan: Span.optional(),
  get childItems() {
    return z.array(NavigationTree).optional();
  },
});
const SymbolRename = z.object({
  info: z.object({ canRename: z.boolean(), localizedErrorMessage: z.string().optional() }),
  locs: z.array(
    z.object({
      file: z.string(),
      locs: z.array(Span.extend({ prefixText: z.string().default(""), suffixText: z.string().default("") })),
    }),
  ),
});
const FileRename = z.array(
  z.object({ fileName: z.string(), textChanges: z.array(Span.extend({ newText: z.string() })) }),
);

export function editsToRenameSymbol(
  workspace: Workspace,
  path: string,
  symbol: string,
  to: string,
  signal: AbortSignal,
): Promise<Edits> {
  const file = join(workspace.root, path);
  return withLanguageService(workspace, signal, async (ask) => {
    await openMentions(workspace, ask, path, symbol, signal);
    // The outermost declaration of that name, so that a function wins over a member that shares it.
    let level = (await ask("navtree", { file }, NavigationTree)).childItems ?? [];
    const declared = ({ text, nameSpan }: z.infer<typeof NavigationTree>): boolean =>
      text === symbol && nameSpan !== undefined;
    while (level.length > 0 && !level.some(declared)) level = level.flatMap(({ childItems }) => childItems ?? []);
    const position = level.find(declared)?.nameSpan?.start;
    if (!position) throw new LanguageServiceError(`${path} declares no ${symbol}.`);

    const rename = async (keepOuterNames: boolean): Promise<z.infer<typeof SymbolRename>> => {
      await ask("configure", { preferences: { providePrefixAndSuffixTextForRename: keepOuterNames } }, z.unknown());
      return ask("rename", { file, ...position }, SymbolRename);
    };
    // One way follows re-exports but would change the key in `{ name }`. The other writes `{ name: renamed }`.
    const { info, locs } = await rename(false);
    if (!info.canRename) throw new LanguageServiceError(info.localizedErrorMessage ?? `${symbol} can't be renamed.`);
    const place = (inFile: string, { line, offset }: Position): string => `${line}:${offset}:${inFile}`;
    const shorthands = new Map(
      (await rename(true)).locs.flatMap((group) =>
        group.locs
          .filter(({ prefixText, suffixText }) => (prefixText + suffixText).includes(":"))
          .map(
            ({ start, prefixText, suffixText }) => [place(group.file, start), prefixText + to + suffixText] as const,
          ),
      ),
    );
    return new Map(
      locs.map((group) => [
        relative(workspace.root, group.file),
        group.locs.map(({ start, end }) => ({ start, end, newText: shorthands.get(place(group.file, start)) ?? to })),
      ]),
    );
  });
}

export function editsToMoveFile(workspace: Workspace, path: string, to: string, signal: AbortSignal): Promise<Edits> {
  const stem = basename(path).replace(/\..*/, "");
  return withLanguageService(workspace, signal, async (ask) => {
    await openMentions(workspace, ask, path, stem === "index" ? basename(dirname(path)) : stem, signal);
    const paths = { oldFilePath: join(workspace.root, path), newFilePath: join(workspace.root, to) };
    const files = await ask("getEditsForFileRename", paths, FileRename);
    return new Map(files.map(({ fileName, textChanges }) => [relative(workspace.root, fileName), textChanges]));
  });
}

/** The service knows only the projects of open files, and tests or sibling packages are often in others. */
async function openMentions(
  workspace: Workspace,
  ask: AskService,
  path: string,
  word: string,
  signal: AbortSignal,
): Promise<void> {
  const sources = ["*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs"];
  const options = { cwd: ".", captureStdout: true, signal };
  const { stdout } = await workspace.exec(
    ["git", "grep", "--untracked", "-lzF", "-e", word, "--", ...sources],
    options,
  );
  const openFiles = [...new Set([path, ...splitNul(stdout)])].map((file) => ({ file: join(workspace.root, file) }));
  await ask("updateOpen", { openFiles }, z.unknown());
}

export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  // The service counts from after a byte-order mark, and takes all of these as line breaks.
  const lineStarts = [
    Number(text.startsWith("\uFEFF")),
    ...[...text.matchAll(/\r\n|[\r\n\u2028\u2029]/g)].map((match) => match.index + match[0].length),
  ];
  const index = ({ line, offset }: Position): number => (lineStarts[line - 1] ?? text.length) + offset - 1;
  const unique = new Map(edits.map((edit) => [index(edit.start), edit]));
  return [...unique]
    .sort(([a], [b]) => b - a)
    .reduce((result, [start, { end, newText }]) => result.slice(0, start) + newText + result.slice(index(end)), text);
}
