import { existsSync } from "node:fs";
import { isAbsolute, join, posix, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { quoteWord } from "../core/base/shell";
import { firstLine } from "../core/base/text";
import { tsconfigOf } from "../repository/profile/detect-types";
import { programOf, purposeOf } from "../repository/profile/programs";
import type { ShellStep } from "../repository/profile/scripts";
import { Tsconfigs } from "../repository/profile/tsconfig";
import type { RunOptions } from "../sandbox/command";
import { exampleVariables, settingWords } from "../services/example-variables";
import type { ExecOptions, Snapshot, Workspace } from "../workspace/workspace";
import { isSyntaxOrConfig } from "./compare";
import { parseCheckerOutput } from "./parse-output";
import type { StepResult } from "./report";

const LIKE_TSC = /^(tsc|tsgo|tspc|vue-tsc)$/;
const TSC_FLAGS = "--pretty false --listFiles";

/** Runs steps as the commands that they are, and reads the errors from what they print. */
export class CommandLine {
  /** What a compiler wrote stays for the steps after it. */
  private readonly written: string[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly snapshot: Snapshot,
  ) {}

  async check(step: ShellStep, limits: () => RunOptions): Promise<StepResult[]> {
    const { workspace } = this;
    // A checker such as SvelteKit's makes types of the variables that it finds.
    const within = settingWords(await exampleVariables({ workspace, snapshot: this.snapshot }, step.cwd));
    const run = (command: string): Promise<StepResult> => runCommand(workspace, step, command, { ...limits(), within });
    if (programOf(step) === "svelte-check") return [await run(`${step.text} --output machine`)];
    if (!LIKE_TSC.test(programOf(step))) return [await run(step.text)];

    const commands = await compilerCommands(step, new Tsconfigs(workspace.clone, this.snapshot.tree));
    const before = new Set(await untrackedFiles(workspace, limits()));
    const results: StepResult[] = [];
    for (const command of commands) {
      const result = await run(command);
      // vue-tsc 1 can't build a project that emits JavaScript, such as the one for vite.config.ts, so that has no .vue file.
      const isForTsc = command.startsWith("vue-tsc -b ") && result.broken?.endsWith("js emit is not supported");
      results.push(isForTsc ? await run(command.replace("vue-tsc", "tsc")) : result);
    }
    for (const path of await untrackedFiles(workspace, limits())) if (!before.has(path)) this.written.push(path);
    return results;
  }

  async removeOutputs(): Promise<void> {
    const { workspace, written } = this;
    while (written.length > 0) await workspace.exec(["rm", "-f", "--", ...written.splice(0, 500)], { cwd: "." });
  }
}

/** Referenced projects must really be built: with --noEmit, or left unbuilt, errors in their users go unreported. */
async function compilerCommands(step: ShellStep, tsconfigs: Tsconfigs): Promise<string[]> {
  if (/^(-b|--build)$/.test(step.words[1] ?? ""))
    return [`${step.text.replace(/\s--noEmit(\s+true)?(?=\s|$)/, "")} --force ${TSC_FLAGS}`];
  const references = await tsconfigs.referencedBy(tsconfigOf(step));
  const paths = references.map((path) => quoteWord(posix.relative(step.cwd, path))).join(" ");
  const build = paths ? [`${quoteWord(step.words[0] ?? "tsc")} -b ${paths} --force ${TSC_FLAGS}`] : [];
  return [...build, `${step.text} ${TSC_FLAGS}`];
}

async function untrackedFiles(workspace: Workspace, { signal }: RunOptions): Promise<string[]> {
  const list = ["git", "ls-files", "-z", "--others", "--exclude=node_modules"] as const;
  return (await workspace.exec(list, { cwd: ".", captureStdout: true, signal })).stdout.split("\0");
}

async function runCommand(
  workspace: Workspace,
  step: ShellStep,
  command: string,
  options: ExecOptions,
): Promise<StepResult> {
  const folder = join(workspace.root, step.cwd);
  if (!existsSync(folder))
    return { errors: [], files: [], broken: `The folder ${step.cwd}, where "${step.text}" runs, is gone.`, output: "" };
  const result = await workspace.exec(command, { ...options, cwd: step.cwd, captureStdout: true });
  const lines = stripVTControlCharacters(`${result.stdout}\n${result.output}`).split("\n");
  const listsFiles = LIKE_TSC.test(programOf(step));
  const isListed = (line: string): boolean => listsFiles && isAbsolute(line) && !line.includes(": error TS");
  const output = lines
    .filter((line) => !isListed(line))
    .join("\n")
    .trim();
  const errors = parseCheckerOutput(output).map((error) => ({
    ...error,
    file: error.file && resolve(folder, error.file),
  }));

  let broken: string | null = null;
  // The compiler's own codes for errors are 1 to 4. Others mean that it died, perhaps halfway through its list.
  const died = result.exitCode === null || result.exitCode > 125;
  if (result.timedOut) broken = `"${step.text}" timed out.`;
  else if (result.exitCode === 127)
    broken = `"${step.text}" is not installed: add it to the project's devDependencies.`;
  else if (died || (result.exitCode !== 0 && errors.length === 0))
    broken = `"${step.text}" failed without naming a type error: ${firstLine(output, 200) || "it printed nothing"}`;
  else if (programOf(step) !== "svelte-check" && errors[0] && errors.every(isSyntaxOrConfig))
    broken = `"${step.text}" stopped at ${errors[0].code}, which hides type errors: ${firstLine(errors[0].message, 200)}`;
  const isSetUp = purposeOf(step) !== "types";
  return { errors, files: listsFiles ? lines.filter(isListed) : isSetUp ? [] : null, broken, output };
}
