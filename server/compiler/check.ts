import { isAbsolute, relative } from "node:path";
import type { Diagnostic } from "../core/model/verdict";
import { purposeOf } from "../repository/profile/programs";
import { expandCommand, type ShellStep } from "../repository/profile/scripts";
import type { RunOptions } from "../sandbox/command";
import { awakeNow } from "../system/awake-clock";
import type { Snapshot, Workspace } from "../workspace/workspace";
import { CommandLine } from "./cold";
import { asCompilerCommand } from "./find-compiler";
import type { CompilerAnswer } from "./protocol";
import type { CheckerError, StepResult, TypeReport } from "./report";
import { WarmCompiler } from "./warm";

export { TypeReport } from "./report";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MAX_CONTEXT = 300;

export interface TypeCheckOptions extends Pick<RunOptions, "signal" | "timeoutMs"> {
  /** Check only the files that edits since the last check can reach. Good for advice, but not for a verdict. */
  quick?: boolean;
}

/** Every type error in the snapshot, which the workspace must hold already. No compiler leaves a file behind. */
export async function checkTypes(
  workspace: Workspace,
  snapshot: Snapshot,
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS, quick = false }: TypeCheckOptions = {},
): Promise<TypeReport> {
  const started = awakeNow();
  const { typecheck, root } = snapshot.profile;
  const steps = typecheck ? await expandCommand(workspace.clone, snapshot.base, typecheck, root) : [];
  const limits = (): RunOptions & { timeoutMs: number } => ({
    signal,
    timeoutMs: Math.max(1, started + timeoutMs - awakeNow()),
  });
  const commands = steps.map((step) => asCompilerCommand(workspace, step, root));
  const commandLine = new CommandLine(workspace, snapshot);
  const results: StepResult[] = [];
  const unwritten: ShellStep[] = [];
  let answers: (CompilerAnswer | null)[] = [];
  // Unlike the shell's "&&", errors in one package don't stop the next: old errors would hide new ones.
  for (const [index, step] of steps.entries()) {
    if (commands[index] && answers.length === 0) {
      // Any other command may write files, so only those up to the next one can be asked for together.
      const end = commands.indexOf(null, index);
      const batch = commands.slice(index, end === -1 ? undefined : end).filter((command) => command !== null);
      answers = await WarmCompiler.of(workspace).check({ commands: batch, quick }, limits());
      if (answers.length < batch.length) answers.push(null);
    }
    const answer = answers.shift();
    if (answer) {
      results.push({ ...answer, broken: null, output: answer.errors.map(formatError).join("\n") });
      if (answer.writes) unwritten.push(step);
      continue;
    }
    // The warm compiler writes nothing, and this command may read what an earlier one builds.
    for (const builder of unwritten.splice(0)) await commandLine.check(builder, limits);
    results.push(...(await commandLine.check(step, limits)));
  }
  const report = summarize(workspace, steps, results);
  await commandLine.removeOutputs();
  return { ...report, durationMs: awakeNow() - started };
}

function formatError({ file, line, column, code, message }: CheckerError): string {
  return `${file ? `${file}(${line},${column}): ` : ""}error ${code}: ${message}`;
}

function summarize(workspace: Workspace, steps: ShellStep[], results: StepResult[]): Omit<TypeReport, "durationMs"> {
  const prefix = `${workspace.root}/`;
  const isOwn = (path: string): boolean =>
    path.startsWith(prefix) && !path.includes("/node_modules/", prefix.length - 1);
  // A script of the project's own may check types too, but it doesn't say of which files.
  const isUnknown = steps.length > 0 && steps.every((step) => purposeOf(step) === "other");
  const listed = results.flatMap(({ files }) => files ?? []).filter(isOwn);
  const checkedFiles =
    isUnknown || results.some(({ files }) => files === null)
      ? null
      : [...new Set(listed.map((path) => path.slice(prefix.length)))].sort();
  const nothing =
    checkedFiles?.length === 0 ? "The type check covers no file: mend its command or its tsconfig." : null;
  return {
    diagnostics: withContext(
      workspace,
      results.flatMap(({ errors }) => errors),
    ),
    checkedFiles,
    broken: results.find(({ broken }) => broken)?.broken?.replaceAll(prefix, "") ?? nothing,
    output: results
      .map(({ output }) => output.replaceAll(prefix, ""))
      .filter(Boolean)
      .join("\n"),
  };
}

/** Each error once, though several projects may share its file, and with no trace of which workspace it came from. */
function withContext({ root, files }: Workspace, errors: CheckerError[]): Diagnostic[] {
  const sources = new Map<string, string[]>();
  const lineOf = (file: string, line: number): string => {
    if (!sources.has(file)) sources.set(file, files.readText(file)?.split(/\r\n|[\n\r\u2028\u2029]/) ?? []);
    return sources.get(file)?.[line - 1] ?? "";
  };
  const unique = new Map<string, Diagnostic>();
  for (const { line, column, code, ...error } of errors) {
    const file = error.file && isAbsolute(error.file) ? relative(root, error.file) : error.file;
    const message = error.message.replaceAll(`${root}/`, "").replaceAll(root, ".");
    const key = JSON.stringify([file, line, column, code, message.split("\n")[0]]);
    const source = file && line ? lineOf(file, line) : "";
    const context = source.trim().slice(0, MAX_CONTEXT);
    const indent = source.length - source.trimStart().length;
    if (!unique.has(key)) unique.set(key, { file, line, column, code, message, context, indent });
  }
  return [...unique.values()];
}
