import { posix } from "node:path";
import { parseEnv } from "node:util";
import type { Clone } from "../clone";

const EXAMPLE =
  /^(\.?env(\.\w+)?[.-](example|sample|template|dist|defaults)|\.?env[.-]example[.-]\w+|(example|sample)\.env)$/;
/** Those that a test run may load, the strongest last. */
const IN_USE = [".env", ".env.development", ".env.ci", ".env.test"];

/** The committed env files in these folders, from the repository's root. Later ones win. */
export function envFilesIn(
  paths: ReadonlySet<string>,
  folders: readonly string[],
): Record<"examples" | "inUse", string[]> {
  const distinct = [...new Set(folders)];
  const isExample = (path: string): boolean => EXAMPLE.test(posix.basename(path)) && !/[.-](prod|stag)/.test(path);
  const found = [...paths].filter(isExample).sort((a, b) => Number(/\.test\b/.test(a)) - Number(/\.test\b/.test(b)));
  return {
    examples: distinct.flatMap((folder) => found.filter((path) => posix.dirname(path) === folder)),
    inUse: distinct
      .flatMap((folder) => IN_USE.map((name) => posix.join(folder, name)))
      .filter((path) => paths.has(path)),
  };
}

export function parseVariables(bytes: Uint8Array): Record<string, string> {
  const entries = Object.entries(parseEnv(new TextDecoder().decode(bytes)) as Record<string, string>);
  // Node takes a line with no "=" for the start of the next name.
  const named = entries.map(([name, value]): [string, string] => [name.split("\n").at(-1)?.trim() ?? "", value]);
  return Object.fromEntries(named.filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !value.includes("\0")));
}

export async function readVariables(
  clone: Clone,
  treeish: string,
  paths: readonly string[],
): Promise<Record<string, string>> {
  const files = await clone.readFiles(treeish, paths);
  const all = paths.flatMap((path) => Object.entries(parseVariables(files.get(path) ?? Buffer.of())));
  return expanded(Object.fromEntries(all));
}

/** Fills in `${NAME}` and `${NAME:-fallback}`, as dotenv-expand and compose do. */
export function expand(text: string, variables: Record<string, string>): string {
  return text.replace(
    /\$\{(\w+)(?::?-([^}]*))?\}/g,
    (_, name: string, fallback = "") => variables[name] || String(fallback),
  );
}

function expanded(variables: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, expand(value, variables)]));
}
