import { posix } from "node:path";
import type { Clone } from "../../../repository/clone";
import { CommittedFiles, isInDependency } from "./committed-files";
import { excerpt } from "./excerpt";
import { importsIn } from "./imports";

const NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
/** The Markdown files in here are rules too, at any depth. */
const RULES_FOLDER = ".claude/rules";
const IN_RULES_FOLDER = /^(.+?)\/\.claude\/rules(?:\/.+\.md)?$/;
/** How far Claude Code follows imports of imports. */
const MOST_HOPS = 5;
/** For one folder, with its imports. That is about 10,000 tokens, which every request pays for. */
const MOST_CHARACTERS = 40_000;

interface RuleFile {
  path: string;
  text: string;
}

/** The subfolders that have rules of their own, each before those inside it. */
export function ruleFolders(paths: Iterable<string>): string[] {
  const folders = [...paths].flatMap((path) => {
    const name = NAMES.findLast((name) => `/${path}`.endsWith(`/${name}`));
    const folder = IN_RULES_FOLDER.exec(path)?.[1] ?? (name && path.slice(0, -name.length).replace(/\/$/, ""));
    return folder && !isInDependency(path) && !path.startsWith(`${RULES_FOLDER}/`) ? [folder] : [];
  });
  return [...new Set(folders)].sort();
}

/** A folder's rules and what they import, or null. A subfolder's don't repeat the root's, which is ".". */
export async function readRules(clone: Clone, base: string, folder: string): Promise<string | null> {
  const files = await CommittedFiles.of(clone, base);
  const seen = new Set<string>();
  const ofRoot = await gather(files, ".", rootNames(files), seen);
  const own = NAMES.map((name) => `${folder}/${name}`);
  return (folder === "." ? ofRoot : await gather(files, folder, own, seen)).join("\n\n") || null;
}

/** `Claude.md` works on its author's Mac. Below the root, a name such as `docs/agents.md` is more often a manual. */
function rootNames({ paths }: CommittedFiles): string[] {
  return NAMES.flatMap((name) => [name, ...paths.filter((path) => path.toLowerCase() === name.toLowerCase())]);
}

/** One that names the `paths` that it is for keeps that front matter, which tells the model when it applies. */
async function findInRulesFolder(files: CommittedFiles, folder: string): Promise<string[]> {
  const real = await files.follow(`${folder}/${RULES_FOLDER}`);
  const inside = real ? files.paths.filter((path) => path.startsWith(`${real}/`) && path.endsWith(".md")) : [];
  return (await Promise.all(inside.map((path) => files.find(path)))).filter((path) => path !== null);
}

/** Goes hop by hop, so that a long import can't crowd out the rules themselves. Adds each text to `seen`. */
async function gather(
  files: CommittedFiles,
  folder: string,
  names: readonly string[],
  seen: Set<string>,
): Promise<string[]> {
  const sections: string[] = [];
  let paths = (await Promise.all(names.map((name) => files.find(name)))).filter((path) => path !== null);
  let room = MOST_CHARACTERS;
  for (let hop = 0; hop <= MOST_HOPS && (hop === 0 || paths.length > 0); hop++) {
    const fresh = await readUnseen(files, paths, seen);
    const most = fairShare(fresh, room);
    // There may be many of these, so they share what the main files leave.
    paths = hop === 0 ? await findInRulesFolder(files, folder) : [];
    for (const { path, text } of fresh) {
      const { shown, note } = excerpt(path, text, most);
      const imported = await findImports(files, path, shown);
      paths.push(...imported);
      room -= shown.length;
      const onlyPoints = imported.length === 1 && /^\s*@\S+$/.test(text);
      if (!onlyPoints) sections.push(`From ${path}:\n${shown}${note}`);
    }
  }
  return sections;
}

/** Files are told apart by their text, since CLAUDE.md is often a copy of AGENTS.md. */
async function readUnseen(files: CommittedFiles, paths: readonly string[], seen: Set<string>): Promise<RuleFile[]> {
  const texts = await files.texts(paths);
  return paths.flatMap((path, index) => {
    const text = texts[index] ?? `[Left out: ${path} is not text.]`;
    if (text === "" || seen.has(text)) return [];
    seen.add(text);
    return [{ path, text }];
  });
}

/** The length at which to cut the longest files so that all fit. */
function fairShare(files: readonly RuleFile[], room: number): number {
  const lengths = files.map(({ text }) => text.length).sort((a, b) => a - b);
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return share;
    room -= length;
  }
  return Infinity;
}

async function findImports(files: CommittedFiles, from: string, text: string): Promise<string[]> {
  const found: string[] = [];
  for (const readings of importsIn(text)) {
    const paths = await Promise.all(readings.map((path) => files.find(`${posix.dirname(from)}/${path}`)));
    const path = paths.find((path) => path !== null);
    if (path) found.push(path);
  }
  return found;
}
