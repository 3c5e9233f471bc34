// The warm compiler. It runs in the sandbox, as one bundled file, and loads the repository's own TypeScript.
// It reads one request a line from standard input, answers each with one line, and ends when its input does.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { getHeapStatistics } from "node:v8";
import type ts from "typescript";
import type { CompilerReply, CompilerRequest } from "../protocol";
import { Build } from "./build";
import { classicCompiler } from "./classic";
import type { Compiler } from "./compiler";
import { Disk } from "./disk";
import { nativeCompiler } from "./native";

const root = process.cwd();
const compilers = new Map<string, Compiler>();
const builds = new Map<string, Build>();
let disk: Disk | undefined;

async function compilerIn(folder: string, native: boolean): Promise<Compiler> {
  const compiler =
    compilers.get(folder) ??
    (native ? await nativeCompiler(folder) : classicCompiler(createRequire(import.meta.url)(folder) as typeof ts));
  compilers.set(folder, compiler);
  return compiler;
}

/** A workspace of many packages may not fit all at once, though each one does. */
function stayWithinMemory(): void {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used < 0.7 * limit) return;
  for (const build of builds.values()) for (const project of build.projects.values()) project.release();
}

for await (const line of createInterface({ input: process.stdin })) {
  const { installed, commands } = JSON.parse(line) as CompilerRequest;
  disk ??= new Disk(root, new Set(installed));
  const scan = disk.scan();
  const reply: CompilerReply = [];
  for (const command of commands) {
    const key = JSON.stringify(command);
    const build =
      builds.get(key) ?? new Build(await compilerIn(command.compiler, command.native), command.cwd, command.args);
    builds.set(key, build);
    const result = build.check(scan, stayWithinMemory);
    reply.push(
      result && { ...result, files: result.files.filter((file) => !file.includes("/node_modules/", root.length)) },
    );
  }
  process.stdout.write(`${JSON.stringify(reply)}\n`);
}
process.exit();
