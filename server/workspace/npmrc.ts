/** The settings in an .npmrc. A list, written as several lines of `name[]=value`, is joined with commas. */
export function readNpmrc(text: string): Map<string, string> {
  const settings = new Map<string, string>();
  for (const line of text.split(/\r?\n/)) {
    const [, name, isList, written = "true"] = /^([\w-]+)(\[\])?\s*(?:=\s*([^;#]*)|$)/.exec(line.trim()) ?? [];
    if (!name) continue;
    const value = written.trim().replace(/^(["'])(.*)\1$/, "$2");
    settings.set(name, isList && settings.has(name) ? `${settings.get(name)},${value}` : value);
  }
  return settings;
}
