import { posix } from "node:path";
import { parseDocument } from "yaml";
import { firstLine } from "../../../core/base/text";
import type { Clone } from "../../../repository/clone";
import { CommittedFiles, isInDependency } from "./committed-files";

/** These hold a `skills` folder, at the root or in a package of a monorepo. Each may itself be a link. */
const AGENT_FOLDER = /^(?:.*?\/)??\.(?:agents|claude|codex)(?=\/|$)/;
const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|$)/s;
// The limits of the Agent Skills specification.
const MOST_NAME = 64;
const MOST_DESCRIPTION = 1024;

export interface Skill {
  name: string;
  description: string;
  /** Of its SKILL.md, with links followed. */
  path: string;
}

/** The skills that a model may choose from, the root's first. No two have the same name. */
export async function listSkills(clone: Clone, base: string): Promise<Skill[]> {
  const files = await CommittedFiles.of(clone, base);
  const found = await findSkillFiles(files);
  const texts = await files.texts(found.map(({ path }) => path));
  const skills = new Map<string, Skill>();
  for (const [index, { path, folder }] of found.entries()) {
    const text = texts[index];
    // Teams that use two agents often keep a copy for each.
    if (!text || texts.indexOf(text) < index) continue;
    const [head = "", matter = ""] = FRONT_MATTER.exec(text) ?? [];
    const field = fieldsOf(matter);
    // Its author wants it used only when a person asks, as for a deployment.
    if (field("disable-model-invocation").toLowerCase() === "true") continue;
    const wanted = firstLine(field("name") || posix.basename(folder), MOST_NAME);
    const name = skills.has(wanted) ? folder : wanted;
    const description = firstLine(field("description") || firstParagraph(text.slice(head.length)), MOST_DESCRIPTION);
    skills.set(name, { name, description, path });
  }
  return [...skills.values()];
}

async function findSkillFiles(files: CommittedFiles): Promise<{ path: string; folder: string }[]> {
  const homes = new Set(files.paths.flatMap((path) => AGENT_FOLDER.exec(path)?.[0] ?? []));
  const ahead = [...homes]
    .filter((home) => !isInDependency(home))
    .sort((a, b) => a.split("/").length - b.split("/").length)
    .map((home) => `${home}/skills`);
  const visited = new Set<string>();
  const found: { path: string; folder: string }[] = [];
  for (let next = ahead.shift(); next !== undefined; next = ahead.shift()) {
    const real = await files.follow(next);
    if (real === null || visited.has(real)) continue;
    visited.add(real);
    // A repository that is one skill links to its own root, where only that skill's file counts.
    const inside = real === "" ? ["SKILL.md"] : files.paths.filter((path) => path.startsWith(`${real}/`));
    const links: string[] = [];
    for (const entry of inside.filter((path) => !isInDependency(path))) {
      const path = posix.basename(entry).toLowerCase() === "skill.md" ? await files.find(entry) : null;
      if (path) found.push({ path, folder: real === "" ? next : posix.dirname(entry) });
      else if (files.isLink(entry)) links.push(entry);
    }
    ahead.unshift(...links);
  }
  return found;
}

/** Gives each field as one line, which is empty if the field is missing. */
function fieldsOf(matter: string): (key: string) => string {
  const document = parseDocument(matter, { schema: "failsafe" });
  return (key) => {
    // `description: Use when: …` is not YAML, but other agents take it, so people write it.
    const asWritten = new RegExp(`^${key}:[ \\t]*(?:[>|]-?$)?(.*(?:\\n[ \\t]+.*)*)`, "m").exec(matter)?.[1];
    const value = document.errors.length === 0 ? document.get(key) : asWritten?.replace(/^(["'])(.*)\1\s*$/s, "$2");
    return typeof value === "string" ? oneLine(value) : "";
  };
}

function firstParagraph(markdown: string): string {
  const paragraphs = markdown.replace(/^#+ .*/gm, "").split(/\n\s*\n/);
  return paragraphs.map(oneLine).find(Boolean) ?? "";
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
