// The warm compiler. It runs in the sandbox, as one bundled file, and loads the repository's own TypeScript.
// It reads one request a line from standard input, answers each with one line, and ends when its input does.
import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { CompilerAnswer, CompilerCommand, CompilerReply, CompilerRequest } from "../protocol";
import { Build, type Pass } from "./build";
import { requireWithBytecode, type CachedModule } from "./bytecode";
import { classicCompiler } from "./classic";
import type { Compiler } from "./compiler";
import { Disk } from "./disk";
import { collectGarbageWhenIdle, isHeapNearlyFull, memoryInUseMb, postponeCollecting } from "./memory";
import { nativeCompiler } from "./native";
import { Outputs } from "./outputs";
import { Partner, PARTNER_FLAG } from "./partner";
import { servePartner } from "./serve-partner";

// The first argument is the file of the bytecode cache or, for a partner, the flag that says so.
const [firstArgument = "", compilerFolder] = process.argv.slice(2);
const root = process.cwd();
const compilers = new Map<string, Compiler>();
const builds = new Map<string, Build>();
let disk: Disk | undefined;
/** The cache holds one compiler, so it serves the first that is loaded. */
let cached: CachedModule | undefined;

async function compilerOf({ compiler: folder, native }: CompilerCommand): Promise<Compiler> {
  const compiler = compilers.get(folder) ?? (native ? await nativeCompiler(folder) : withPartner(folder));
  compilers.set(folder, compiler);
  return compiler;
}

function withPartner(folder: string): Compiler {
  const partner = availableParallelism() > 1 ? new Partner(fileURLToPath(import.meta.url), folder) : undefined;
  if (cached) return { ...classicCompiler(folder), partner };
  cached = requireWithBytecode(folder, firstArgument);
  return { ...classicCompiler(folder, cached.exports), partner };
}

/** A workspace of many packages may not fit all at once, though each one does. */
function stayWithinMemory(): void {
  if (!isHeapNearlyFull()) return;
  for (const build of builds.values()) build.release();
  for (const { partner } of compilers.values()) partner?.release();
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
    const result = await build.check(pass, stayWithinMemory);
    if (!result) break;
    answers.push({ ...result, files: result.files.filter((file) => !file.includes("/node_modules/", root.length)) });
  }
  return answers;
}

async function serve(): Promise<never> {
  for await (const line of createInterface({ input: process.stdin })) {
    postponeCollecting();
    const answers = await answer(JSON.parse(line) as CompilerRequest);
    cached?.save();
    const reply: CompilerReply = { answers, memoryMb: memoryInUseMb() };
    process.stdout.write(`${JSON.stringify(reply)}\n`);
    collectGarbageWhenIdle();
  }
  process.exit();
}

if (firstArgument === PARTNER_FLAG && compilerFolder) servePartner(compilerFolder);
else await serve();
