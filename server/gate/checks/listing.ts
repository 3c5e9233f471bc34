import { relative } from "node:path";
import { z } from "zod";
import { programOf } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import type { CommandResult } from "../../sandbox/command";
import { cleanLines } from "../output";
import type { TreeUnderTest } from "../tree-under-test";
import type { Complaint } from "./complaints";

interface Problem {
  file: string;
  line: number;
  rule: string;
  message: string;
  isWarning: boolean;
}

const EslintReport = z.array(
  z.object({
    filePath: z.string(),
    messages: z.array(
      z.object({
        ruleId: z.string().nullish(),
        line: z.number().catch(0),
        message: z.string(),
        severity: z.number().catch(2),
      }),
    ),
  }),
);

const FAILS_ON_WARNINGS = /--(max|deny|error-on)-warnings\b/;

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
  underTest: TreeUnderTest,
  step: ShellStep,
  timeoutMs: number,
): Promise<{ result: CommandResult; complaints: Complaint[] } | null> {
  const program = programOf(step);
  const linter = Object.hasOwn(LINTERS, program) ? LINTERS[program] : undefined;
  if (!linter) return null;
  const { root } = underTest.workspace;
  const result = await underTest.run(
    { ...step, text: `${step.text} ${linter.flags}` },
    { timeoutMs, captureStdout: true },
  );
  const problems = linter.read(result.stdout);
  if (!problems || (problems.length === 0 && result.exitCode !== 0)) return null;

  // A warning that would not fail a green project must not fail a red one.
  const counted = FAILS_ON_WARNINGS.test(step.text) ? problems : problems.filter(({ isWarning }) => !isWarning);
  const complaints = (counted.length > 0 ? counted : problems).map(({ file, line, rule, message }) => {
    const path = file.startsWith("/") ? relative(root, file) : file;
    const [said = ""] = cleanLines(underTest.lent.hide(message), root);
    return { key: `${path}: ${rule} ${said.replace(/\d+/g, "#")}`, text: `${path}:${line} ${said} (${rule})` };
  });
  return { result: { ...result, output: complaints.map(({ text }) => `${text}\n`).join("") }, complaints };
}

function fromEslint(output: string): Problem[] | null {
  // Plugins print notices before the report, which is one line.
  const report = output.split("\n").findLast((line) => /^\[[{\]]/.test(line));
  try {
    return EslintReport.parse(JSON.parse(report ?? "")).flatMap(({ filePath: file, messages }) =>
      messages.map(({ ruleId, line, message, severity }) => ({
        file,
        line,
        rule: ruleId ?? "syntax",
        message,
        isWarning: severity === 1,
      })),
    );
  } catch {
    return null;
  }
}

/** GitHub's workflow commands: `::error title=RULE,file=PATH,line=3::MESSAGE`. */
function fromAnnotations(output: string): Problem[] {
  return [...output.matchAll(/^::(error|warning) (.*?)::(.*)$/gm)].map(([, level, fields = "", message = ""]) => {
    const field = (name: string): string => new RegExp(`(?:^|,)${name}=([^,]*)`).exec(fields)?.[1] ?? "";
    return {
      file: field("file"),
      line: Number(field("line")),
      rule: field("title"),
      message: message.replace(/^\S+:\d+:\d+: /, ""),
      isWarning: level === "warning",
    };
  });
}
