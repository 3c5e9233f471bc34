import { relative } from "node:path";
import { z } from "zod";
import { programOf } from "../../project/profile/programs";
import type { Step } from "../../project/profile/scripts";
import type { CommandResult } from "../../sandbox/command";
import { cleanLines } from "../output";
import type { Trial } from "../trial";
import type { Complaint } from "./complaints";

interface Problem {
  file: string;
  line: number;
  rule: string;
  message: string;
}

const EslintReport = z.array(
  z.object({
    filePath: z.string(),
    messages: z.array(z.object({ ruleId: z.string().nullish(), line: z.number().catch(0), message: z.string() })),
  }),
);

/** The flags with which a linter lists every problem for a program to read, and how to read the list. */
const LINTERS: Record<string, { flags: string; read(output: string): Problem[] | null }> = {
  eslint: { flags: "--format=json", read: fromEslint },
  biome: { flags: "--reporter=github --max-diagnostics=65535", read: fromAnnotations },
  oxlint: { flags: "--format=github", read: fromAnnotations },
};

/**
 * Runs a linter for its full list of problems. Null if it has no such list, or gave none: it crashed, or its version or
 * its own flags rule ours out.
 */
export async function listProblems(
  trial: Trial,
  step: Step,
  timeoutMs: number,
): Promise<{ result: CommandResult; complaints: Complaint[] } | null> {
  const program = programOf(step);
  const linter = Object.hasOwn(LINTERS, program) ? LINTERS[program] : undefined;
  if (!linter) return null;
  const { root } = trial.workspace;
  const result = await trial.run({ ...step, text: `${step.text} ${linter.flags}` }, { timeoutMs, captureStdout: true });
  const problems = linter.read(trial.lent.hide(result.stdout));
  if (!problems || (problems.length === 0 && result.exitCode !== 0)) return null;

  const complaints = problems.map(({ file, line, rule, message }) => {
    const path = file.startsWith("/") ? relative(root, file) : file;
    const [said = ""] = cleanLines(message, root);
    return { key: `${path}: ${rule} ${said.replace(/\d+/g, "#")}`, text: `${path}:${line} ${said} (${rule})` };
  });
  return { result: { ...result, output: complaints.map(({ text }) => `${text}\n`).join("") }, complaints };
}

function fromEslint(output: string): Problem[] | null {
  // Plugins print notices before the report, which is one line.
  const report = output.split("\n").findLast((line) => /^\[[{\]]/.test(line));
  try {
    return EslintReport.parse(JSON.parse(report ?? "")).flatMap(({ filePath: file, messages }) =>
      messages.map(({ ruleId, line, message }) => ({ file, line, rule: ruleId ?? "syntax", message })),
    );
  } catch {
    return null;
  }
}

/** GitHub's workflow commands: `::error title=RULE,file=PATH,line=3::MESSAGE`. */
function fromAnnotations(output: string): Problem[] {
  return [...output.matchAll(/^::(?:error|warning) (.*?)::(.*)$/gm)].map(([, fields = "", message = ""]) => {
    const field = (name: string): string => new RegExp(`(?:^|,)${name}=([^,]*)`).exec(fields)?.[1] ?? "";
    return {
      file: field("file"),
      line: Number(field("line")),
      rule: field("title"),
      message: message.replace(/^\S+:\d+:\d+: /, ""),
    };
  });
}
