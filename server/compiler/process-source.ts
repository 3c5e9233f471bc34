import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

let source: Promise<string> | undefined;

/** The warm compiler's program as one file, since the sandbox sees neither Holdpoint's sources nor its packages. */
export function processSource(): Promise<string> {
  // The build puts it beside the server's bundle. From the sources, it is bundled here.
  return (source ??= import.meta.url.endsWith(".ts")
    ? bundle()
    : Promise.resolve(readFileSync(new URL("compiler-process.js", import.meta.url), "utf8")));
}

async function bundle(): Promise<string> {
  const { build } = await import("esbuild");
  const entryPoints = [fileURLToPath(new URL("process/main.ts", import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: "node", format: "esm", write: false });
  return outputFiles.map(({ text }) => text).join("");
}
