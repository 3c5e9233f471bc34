/** A tool's config is code, and is not run to detect anything. These read what it plainly says. */

export function withoutComments(source: string): string {
  return source.replace(/("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)|\/\/.*|\/\*[^]*?\*\//g, "$1");
}

/** The strings in the value of `key`: one, a list's, or the parts of a `path.join`. */
export function stringsOf(source: string, key: string): string[] {
  const value = new RegExp(
    `\\b(?:${key})["']?\\s*:\\s*(\\[[^\\]]*\\]|[\\w.]*(?:join|resolve)\\([^)]*\\)|"[^"]*"|'[^']*'|\`[^\`$]*\`)`,
  );
  return [...(value.exec(source)?.[1] ?? "").matchAll(/["'`]([^"'`]*)["'`]/g)].map(([, text = ""]) => text);
}

export function variablesIn(source: string): string[] {
  const reads = source.matchAll(/\benv(?:\.([A-Z]\w*)|(?:<\w+>)?[([]\s*["'`](\w+)["'`])/gi);
  return [...new Set([...reads].map(([, dotted, quoted]) => dotted ?? quoted ?? ""))];
}
