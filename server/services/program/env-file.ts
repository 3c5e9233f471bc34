import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const HEAD = "# Written by Holdpoint for one command.\n";

/** For programs such as env-cmd, which fail without the file. Gives the function that removes it again. */
export function writeEnvFile(path: string, variables: Record<string, string | undefined>): () => void {
  // A command that was killed has left its file.
  if (existsSync(path) && !readFileSync(path, "utf8").startsWith(HEAD)) return () => undefined;
  const lines = Object.entries(variables).map(([name, value = ""]) => {
    const quote = ['"', "'", "`"].find((each) => !value.includes(each)) ?? "";
    return `${name}=${quote}${value}${quote}\n`;
  });
  writeFileSync(path, HEAD + lines.join(""));
  return () => rmSync(path, { force: true });
}
