// The warm compiler. It runs in the sandbox, as one bundled file, and loads the repository's own TypeScript.
// It reads one request a line from standard input, answers each with one line, and ends when its input does.
import { createInterface } from "node:readline";
import type { CompilerAnswer, CompilerCommand, CompilerReply, CompilerRequest } from "../protocol";
import { Build, type Pass } from "./build";
import { classicCompiler } from "./classic";
import type { Compiler } from "./compiler";
import { Disk } from "./disk";
import { collectGarbage, isHeapNearlyFull, memoryInUseMb } from "./memory";
import { nativeCompiler } from "./native";
import { Outputs } from "./outputs";

const IDLE_AFTER_MS = 3000;

const root = process.cwd();
const compilers = new Map<string, Compiler>();
const builds = new Map<string, Build>();
let disk: Disk | undefined;

async function compilerOf({ compiler: folder, native }: CompilerCommand): Promise<Compiler> {
  const compiler = compilers.get(folder) ?? (native ? await nativeCompiler(folder) : classicCompiler(folder));
  compilers.set(folder, compiler);
  return compiler;
}

/** A workspace of many packages may not fit all at once, though each one does. */
function stayWithinMemory(): void {
  if (isHeapNearlyFull()) for (const build of builds.values()) build.release();
}

async function answer({ installed, generated, commands, quick }: CompilerRequest): Promise<CompilerAnswer[]> {
  disk ??= new Disk(root, new Set(installed), generated);
  const pass: Pass = { scan: disk.scan(), outputs: new Outputs(), quick, done: new Set() };
  const answers: CompilerAnswer[] = [];
  for (const command of commands) {
    const isFollowed = command !== commands.at(-1);
    const key = JSON.stringify([command, isFollowed]);
    const build = builds.get(key) ?? new Build(await compilerOf(command), command, isFollowed);
    builds.set(key, build);
    const result = build.check(pass, stayWithinMemory);
    if (!result) break;
    answers.push({ ...result, files: result.files.filter((file) => !file.includes("/node_modules/", root.length)) });
  }
  return answers;
}

let idleTimer: NodeJS.Timeout | undefined;
for await (const line of createInterface({ input: process.stdin })) {
  clearTimeout(idleTimer);
  const answers = await answer(JSON.parse(line) as CompilerRequest);
  const reply: CompilerReply = { answers, memoryMb: memoryInUseMb() };
  process.stdout.write(`${JSON.stringify(reply)}\n`);
  idleTimer = setTimeout(collectGarbage, IDLE_AFTER_MS);
}
process.exit();
