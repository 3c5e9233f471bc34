import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { MOST_RECORDED_FAULTS } from "../../../core/base/size-limits";
import { keepEnds } from "../../../core/base/text";
import { mayRunProjectCode, ruleOnCommand } from "../../../core/model/command-policy";
import { questionsOf } from "../../../core/model/commands/ruling";
import { callInput, type ToolCall } from "../../../core/model/conversation";
import { Diagnostic, TestFailure } from "../../../core/model/verdict";
import type { ProbeRequest } from "../../../gate/probes";
import type { CommandResult } from "../../../sandbox/command";
import { withServices } from "../../../services/with-services";
import { requireRoom } from "../../../system/disk";
import { withRegistryAnswers } from "../../../workspace/registry-answers";
import type { ExecOptions } from "../../../workspace/workspace";
import { defineTool, optional, PATH_ERRORS, type CheckContext } from "./contract";

const COMMAND_TIMEOUT_MINUTES = 10;
const MOST_COMMAND_OUTPUT = 12_000;

const BOTH_PHASES = ["plan", "edit"] as const;
const UNCHANGED = "Nothing is changed yet.";

const Scope = z.object({ path: optional(z.string()) });

async function scoped(context: CheckContext, path: string | undefined): Promise<ProbeRequest> {
  const resolved = (path && context.workspace.files.resolve(path)) || undefined;
  return { ...context, snapshot: await context.snapshot(), path: resolved };
}

export const runTypeCheck = defineTool({
  name: "run_type_check",
  description:
    "List the type errors that your change has introduced, everywhere or under a path. Use it after edits. " +
    "Before any, it lists those that are there.",
  effect: "local",
  phases: BOTH_PHASES,
  needsPackages: true,
  input: Scope,
  output: z.object({ passed: z.boolean(), errors: z.array(Diagnostic), feedback: z.string() }),
  errors: PATH_ERRORS,
  async run({ path }, context: CheckContext) {
    const request = await scoped(context, path);
    if (!context.isUnchanged) return context.gate.probeTypes(request);
    // Mending the base's errors may be the very task. They are told, but not recorded as the agent's.
    const { passed, feedback } = await context.gate.probeTypes({ ...request, absolute: true });
    const told = feedback.replace(/The change has (\S+) new type error/g, "The repository has $1 type error");
    return { passed, errors: [], feedback: `${UNCHANGED} ${told}` };
  },
  present: ({ errors, feedback }) => ({ output: feedback, typeErrors: errors.slice(0, MOST_RECORDED_FAULTS) }),
});

export const runTests = defineTool({
  name: "run_tests",
  description: "Run the tests under a path, or else those related to your change: before any edit, all of them.",
  effect: "local",
  phases: BOTH_PHASES,
  needsPackages: true,
  input: Scope,
  output: z.object({ passed: z.boolean(), failed: z.array(TestFailure), feedback: z.string() }),
  errors: PATH_ERRORS,
  async run({ path }, context: CheckContext) {
    const probe = await context.gate.probeTests(await scoped(context, path));
    if (!context.isUnchanged) return probe;
    const told = probe.feedback.replace(/The change has (\S+) new test failure/g, "This run had $1 new test failure");
    return { ...probe, feedback: `${UNCHANGED} ${told}` };
  },
  present: ({ failed, feedback }) => ({ output: feedback, failedTests: failed.slice(0, MOST_RECORDED_FAULTS) }),
});

const CommandInput = z.object({ command: z.string().trim().min(1) });

/** The shell text of a valid call of `run_command`. */
export function commandOf(call: ToolCall): string | undefined {
  return call.name === runCommand.name ? CommandInput.safeParse(callInput(call)).data?.command : undefined;
}

// Models write for bash, and Debian's sh is not that. One stream keeps the output in its order, and programs such as
// ripgrep would read an input that is a socket.
const IN_SHELL = 'exec 2>&1 </dev/null; command -v bash >/dev/null && exec bash -c "$0"; exec sh -c "$0"';

/** Seatbelt can't put another folder in the place of /tmp. */
const TMP = process.platform === "darwin" ? "$TMPDIR" : "/tmp";

const PACKAGE_MANAGER = /\b(p?np[mx]|yarn|bunx?)\b/;
/** What they say when they would have to download something. */
const WANTS_DOWNLOAD = /\bENOTCACHED\b|'only-if-cached'|ERR_PNPM_NO_OFFLINE|downloading package manifest/;
const NO_DOWNLOAD =
  "[That needs a download, and commands have no network. npx runs only what is installed for the folder that it is in. " +
  'Ask for a package with "npm install -D NAME", and about one with "npm view NAME".]';

/** npm says this of each of the settings that pnpm is given, at every npx. */
const OF_OWN_SETTINGS = /^npm warn Unknown env config .*\n/gm;

/** The runner rules on a command first: only one that policy or a person has allowed gets here. */
export const runCommand = defineTool({
  name: "run_command",
  description:
    "Run a bash command from the repository's root. It has no network but localhost, and what it starts ends with it. " +
    `${TMP} lasts for the task. While you plan, what it writes in the repository is discarded. git can only read. ` +
    '"npm view NAME" asks the registry. An install waits for a person: ask for it alone, as in "npm install NAME".',
  effect: "local",
  phases: BOTH_PHASES,
  needsPackages: true,
  input: CommandInput,
  output: z.object({
    exitCode: z.number().nullable(),
    timedOut: z.boolean(),
    output: z.string(),
    wantsDownload: z.boolean(),
  }),
  errors: [
    "refused",
    "declined",
    "install_failed",
    "too_large",
    "forbidden_path",
    "filtered_path",
    "wrong_encoding",
    "wrong_name",
  ],
  async run({ command }, { workspace, snapshot, scratch, signal, mostMs }) {
    const timeoutMs = Math.ceil(Math.min(mostMs, COMMAND_TIMEOUT_MINUTES * 60_000));
    const options = { cwd: ".", timeoutMs, tmp: scratch?.folder, signal };
    const mayUseServices = mayRunProjectCode(command) || /\$|\b(print)?env\b/.test(command);
    const context = mayUseServices && { workspace, snapshot: await snapshot(), signal };
    const exec = async (more?: ExecOptions): Promise<CommandResult> => {
      const given = { ...options, ...more };
      return workspace.exec(["sh", "-c", IN_SHELL, command], context ? await withServices(context, given) : given);
    };
    const questions = questionsOf(ruleOnCommand(command));
    const result = await (questions.length > 0
      ? withRegistryAnswers(workspace, await snapshot(), questions, signal, exec)
      : exec());
    // A command can fill the disk and still succeed, and what it left in /tmp would then stop every run.
    requireRoom(workspace.machine.home);
    return { ...result, wantsDownload: PACKAGE_MANAGER.test(command) && WANTS_DOWNLOAD.test(result.output) };
  },
  present({ exitCode, timedOut, output, wantsDownload }) {
    const ending = timedOut
      ? `Killed: a command may take ${COMMAND_TIMEOUT_MINUTES} minutes, or what is left of the run's time.`
      : exitCode === null
        ? "Killed."
        : `Exit code ${exitCode}.`;
    const printed = keepEnds(stripVTControlCharacters(output).replace(OF_OWN_SETTINGS, ""), MOST_COMMAND_OUTPUT)
      .replace(/^\n+/, "")
      .trimEnd();
    return { output: [printed, wantsDownload && NO_DOWNLOAD, ending].filter(Boolean).join("\n"), wrote: "unknown" };
  },
});
