import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import parsePackageArgument from "npm-package-arg";
import { quoteWord } from "../core/base/shell";
import { HOW_TO_ASK_REGISTRY } from "../core/model/commands/registry";
import type { RegistryQuestion } from "../core/model/commands/ruling";
import { inRegistrySandbox, MOST_LOOKUPS } from "./package-facts";
import { registrySettings } from "./registry-settings";
import type { ExecOptions, Snapshot, Workspace } from "./workspace";

interface Answer {
  words: string[];
  isFound: boolean;
  text: string;
}

/** npm's limit on a name. It also keeps a question from carrying much else. */
const LONGEST_SPEC = 214;

/** Why these questions may not be sent, or null. Given an address, a path or a git repository, npm would go there. */
export function whyNotAskable(questions: readonly RegistryQuestion[]): string | null {
  if (questions.length > MOST_LOOKUPS) return `Ask about at most ${MOST_LOOKUPS} packages in one command.`;
  const unfit = questions.find(({ spec }) => !isInRegistry(spec));
  return unfit ? `${unfit.spec} is no package of a registry. ${HOW_TO_ASK_REGISTRY}` : null;
}

function isInRegistry(spec: string): boolean {
  try {
    const { name, type } = parsePackageArgument(spec);
    return Boolean(name) && ["version", "range", "tag"].includes(type) && spec.length <= LONGEST_SPEC;
  } catch {
    return false;
  }
}

/**
 * Asks the project's registry, and calls `work` with the options under which a command gets those answers from "npm
 * view" and its like. So the command needs no network and no token, and can pipe or keep an answer as it likes.
 */
export async function withRegistryAnswers<T>(
  { clone, machine }: Workspace,
  { base, profile }: Snapshot,
  questions: readonly RegistryQuestion[],
  signal: AbortSignal,
  work: (options: Pick<ExecOptions, "mounts" | "path">) => Promise<T>,
): Promise<T> {
  const settings = await registrySettings(clone, base, profile, machine.env);
  const answers = await inRegistrySandbox(machine, settings, signal, (view) =>
    Promise.all(
      questions.map(async ({ words, spec, fields, json }): Promise<Answer> => {
        const answer = await view(spec, { fields, json });
        const isFound = "text" in answer;
        return { words, isFound, text: isFound ? answer.text : `${whyNoAnswer(spec, answer.code)}\n` };
      }),
    ),
  );
  return clone.inTemporaryFolder(async (folder) => {
    const bin = join(folder, "bin");
    await mkdir(bin);
    for (const [index, { text }] of answers.entries()) await writeFile(join(folder, `${index}`), text);
    for (const program of new Set(answers.map(({ words: [name = ""] }) => name)))
      await writeFile(join(bin, program), standIn(program, answers, folder), { mode: 0o755 });
    return work({ mounts: [{ kind: "read", path: folder }], path: [bin] });
  });
}

/** npm's own words would name the registry's address, which may hold a token. */
function whyNoAnswer(spec: string, code: string): string {
  if (code === "E404") return `E404: the project's registry does not have ${spec}.`;
  return `${code}: the project's registry gave no answer about ${spec}.`;
}

/** A script that gives the answers, and leaves any other call to the real program. */
function standIn(program: string, answers: readonly Answer[], folder: string): string {
  const cases = answers.flatMap(({ words: [name, ...args], isFound }, index) => {
    const print = `cat ${quoteWord(join(folder, `${index}`))}`;
    return name === program
      ? [`(${quoteWord(args.join(" "))}) ${isFound ? `exec ${print}` : `${print} >&2; exit 1`} ;;`]
      : [];
  });
  const own = quoteWord(`${join(folder, "bin")}:`);
  return `#!/bin/sh
case "$*" in
${cases.join("\n")}
esac
case "$PATH" in *${own}*) PATH=\${PATH%%${own}*}\${PATH#*${own}} ;; *) exit 127 ;; esac
exec ${program} "$@"
`;
}
