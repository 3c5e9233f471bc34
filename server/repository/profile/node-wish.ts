import { posix } from "node:path";
import semver from "semver";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import type { NodeWish } from "../../core/model/toolchain";
import type { Clone } from "../clone";
import type { Packages } from "./packages";

const MiseVersion = z.union([
  z.string(),
  z.number().transform(String),
  z.object({ version: z.string() }).transform(({ version }) => version),
]);
// Of a list, mise puts the first on the path.
const MiseTool = z.preprocess((tool): unknown => (Array.isArray(tool) ? tool[0] : tool), MiseVersion).optional();
const MiseFile = z.object({ tools: z.object({ node: MiseTool, nodejs: MiseTool, "core:node": MiseTool }) });

function inMise(text: string): string | undefined {
  try {
    const { tools } = MiseFile.parse(parseToml(text));
    return tools.node ?? tools.nodejs ?? tools["core:node"];
  } catch {
    // The file is mise's to refuse. Here it only names no version.
    return undefined;
  }
}

/** nvm allows comments and `key=value` lines beside the version. */
function aloneOnItsLine(text: string): string | undefined {
  const lines = text.split(/[\r\n]+/).map((line) => line.replace(/#.*/, "").trim());
  return lines.find((line) => line && !/^[\w-]+\s*=/.test(line));
}

const FILES: [name: string, read: (text: string) => string | undefined][] = [
  [".nvmrc", aloneOnItsLine],
  [".node-version", aloneOnItsLine],
  [".tool-versions", (text) => /^\s*node(?:js)?[ \t]+([^\s#]+)/m.exec(text)?.[1]],
  ["mise.toml", inMise],
  [".mise.toml", inMise],
  ["mise/config.toml", inMise],
  [".mise/config.toml", inMise],
  [".config/mise.toml", inMise],
  [".config/mise/config.toml", inMise],
];

/** Whether a project may name its Node in this file. */
export function mayNameNode(path: string): boolean {
  return ["package.json", ...FILES.map(([name]) => name)].some((name) => `/${path}`.endsWith(`/${name}`));
}

/** Puts each tool's way to name a version in one form. Null is for what names none, such as "system". */
export function readWanted(written: string): string | null {
  const text = written
    .trim()
    .replace(/^(["'])(.*)\1$/, "$2")
    .replace(/^(prefix:|node-?|v)+(?=\d)/i, "")
    .toLowerCase();
  if (/^(node|stable|latest|current)$/.test(text)) return "latest";
  if (/^lts([/-](\*|latest))?$/.test(text)) return "lts/*";
  const codename = /^lts[/-]([a-z]+)$/.exec(text)?.[1];
  if (codename) return `lts/${codename}`;
  return text && semver.validRange(text) ? text : null;
}

/**
 * What `tree` asks for, for its top package. A pin wins over a range that only says what would work, and a nearer folder
 * over one further up.
 */
export async function findNodeWish(
  clone: Clone,
  tree: string,
  { top, byFolder, paths }: Packages,
): Promise<NodeWish | null> {
  const folders = [top.folder];
  for (let folder = top.folder; folder !== "."; folders.push(folder)) folder = posix.dirname(folder);

  const pins: [written: string | undefined, source: string][] = [];
  const ranges: typeof pins = [];
  for (const folder of folders) {
    for (const [name, read] of FILES) {
      const path = posix.join(folder, name);
      const bytes = paths.has(path) ? await clone.readFile(tree, path) : null;
      if (bytes) pins.push([read(decode(bytes)), `\`${path}\``]);
    }
    const { volta, devEngines, engines } = byFolder.get(folder) ?? {};
    const runtime = devEngines?.runtime.find(({ name }) => name === "node");
    const manifest = posix.join(folder, "package.json");
    pins.push([volta?.node, `\`volta\` in ${manifest}`]);
    ranges.push([runtime?.version, `\`devEngines\` in ${manifest}`], [engines?.node, `\`engines\` in ${manifest}`]);
  }
  for (const [written, source] of [...pins, ...ranges]) {
    const wanted = readWanted(written ?? "");
    if (wanted) return { wanted, source };
  }
  return null;
}

/** PowerShell's `node -v > .nvmrc` writes UTF-16. */
function decode(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}
