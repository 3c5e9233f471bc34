import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { keepEnds } from "../../../core/base/text";
import { Diagnostic, TestFailure } from "../../../core/model/verdict";
import type { ProbeRequest } from "../../../gate/probes";
import { defineTool, optional, PATH_ERRORS, type CheckContext } from "./contract";

const COMMAND_TIMEOUT_MINUTES = 10;
const MOST_COMMAND_OUTPUT = 12_000;
const MOST_LISTED = 200;

const Scope = z.object({ path: optional(z.string()) });

async function scoped(context: CheckContext, path: string | undefined): Promise<ProbeRequest> {
  const resolved = (path && context.workspace.files.resolve(path)) || undefined;
  return { ...context, snapshot: await context.snapshot(), path: resolved };
}

export const runTypeCheck = defineTool({
  name: "run_type_check",
  description: "List the type errors that your change has introduced, everywhere or under a path. Use it after edits.",
  effect: "local",
  phases: ["edit"],
  needsPackages: true,
  input: Scope,
  output: z.object({ passed: z.boolean(), errors: z.array(Diagnostic), feedback: z.string() }),
  errors: PATH_ERRORS,
  run: async ({ path }, context: CheckContext) => context.gate.probeTypes(await scoped(context, path)),
  present: ({ errors, feedback }) => ({ output: feedback, typeErrors: errors.slice(0, MOST_LISTED) }),
});

export const runTests = defineTool({
  name: "run_tests",
  description: "Run the tests related to your change, or those under a path.",
  effect: "local",
  phases: ["edit"],
  needsPackages: true,
  input: Scope,
  output: z.object({ passed: z.boolean(), failed: z.array(TestFailure), feedback: z.string() }),
  errors: PATH_ERRORS,
  run: async ({ path }, context: CheckContext) => context.gate.probeTests(await scoped(context, path)),
  present: ({ failed, feedback }) => ({ output: feedback, failedTests: failed.slice(0, MOST_LISTED) }),
});

export const CommandInput = z.object({ command: z.string().trim().min(1) });

/** The runner rules on a command first: only one that policy or a person has allowed gets here. */
export const runCommand = defineTool({
  name: "run_command",
  description:
    "Run a shell command from the repository's root, with no network. Unusual commands wait for a person's approval, " +
    'as do installs: ask for those alone, as in "npm install NAME".',
  effect: "local",
  phases: ["edit"],
  needsPackages: true,
  input: CommandInput,
  output: z.object({ exitCode: z.number().nullable(), timedOut: z.boolean(), output: z.string() }),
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
  run: ({ command }, { workspace, signal }) =>
    workspace.exec(command, { cwd: ".", timeoutMs: COMMAND_TIMEOUT_MINUTES * 60_000, signal }),
  present({ exitCode, timedOut, output }) {
    const ending = timedOut
      ? `Killed after ${COMMAND_TIMEOUT_MINUTES} minutes.`
      : exitCode === null
        ? "Killed."
        : `Exit code ${exitCode}.`;
    return {
      output: `${keepEnds(stripVTControlCharacters(output), MOST_COMMAND_OUTPUT).trim()}\n${ending}`.trim(),
      wrote: "unknown",
    };
  },
});
