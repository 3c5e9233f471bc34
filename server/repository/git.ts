import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pickVariables, type Environment } from "../config/environment";
import { UserFacingError } from "../core/base/errors";
import { Launcher, runHere } from "../system/launcher";

/** Hooks and file-system monitors are programs that a repository chooses, so they never run outside the sandbox. */
export const QUIET_CONFIG = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

/** Brings objects, and the refs that it is told to. Version 2 of the protocol lets any commit be asked for by its id. */
export const FETCH = [
  ...["-c", "protocol.version=2", "fetch", "--quiet"],
  ...["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"],
];

/** For an index that is not the user's. A split one would be written into their git directory, and `safecrlf` only nags. */
export const OWN_INDEX = {
  "core.splitIndex": "false",
  "core.sparseCheckout": "false",
  "index.sparse": "false",
  "core.safecrlf": "false",
};

// Leaves out model keys, and the GIT_DIR or GIT_INDEX_FILE of a hook that Holdpoint may have been started from.
const INHERITED = /^(PATH|HOME|XDG_CONFIG_HOME|TMPDIR|TZ|EMAIL|GIT_(CONFIG_\w+|(AUTHOR|COMMITTER)_(NAME|EMAIL)))$/;

const launcher = new Launcher();

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  /** Is given the id of the process, which leads a process group of its own. */
  onStart?: (id: number) => void;
}

export interface GitResult {
  /** Null if a signal ended it. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: string;
}

export function gitArguments(folder: string, args: readonly string[]): string[] {
  // `safe.bareRepository=explicit` keeps git from wandering into a bare repository. This one is meant, by its very path.
  const isBare = !existsSync(join(folder, ".git")) && existsSync(join(folder, "HEAD"));
  const config = [...QUIET_CONFIG, ...(isBare ? ["safe.bareRepository=all"] : [])];
  return ["-C", folder, ...config.flatMap((setting) => ["-c", setting]), ...args];
}

export function gitEnvironment(extra?: Record<string, string>): NodeJS.ProcessEnv {
  const inherited = pickVariables(process.env, (name) => INHERITED.test(name));
  const fixed = { LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1", GIT_OPTIONAL_LOCKS: "0" };
  const variables: Environment = { ...inherited, ...fixed, ...extra };
  return variables as NodeJS.ProcessEnv;
}

/** Unlike `-c`, these variables can name a filter with "=" in its name. They follow any that the user has set. */
export function configVariables(config: Record<string, string>): Record<string, string> {
  let index = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const variables: Record<string, string> = {};
  for (const [key, value] of Object.entries(config)) {
    variables[`GIT_CONFIG_KEY_${index}`] = key;
    variables[`GIT_CONFIG_VALUE_${index++}`] = value;
  }
  return { ...variables, GIT_CONFIG_COUNT: `${index}` };
}

/** Runs git on the host: in the user's repository or Holdpoint's clone, never in a workspace. */
export async function tryGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { env, input, onStart } = options;
  const program = { program: "git", args: gitArguments(resolve(folder), args), env: gitEnvironment(env), input };
  // In a group of its own, because a Ctrl-C goes to the whole process group. It would end git halfway, and that failure
  // would look like an answer.
  const ended = onStart ? runHere(program, onStart) : launcher.run(program);
  const { exitCode, stdout, stderr } = await ended.catch((error: NodeJS.ErrnoException) => {
    const problem =
      error.code === "ENOENT" ? "was not found: install git 2.38 or newer." : `could not be run: ${error.message}`;
    throw new UserFacingError("environment", `git ${problem}`);
  });
  return { exitCode, stdout, stderr: stderr.toString().trim() };
}

export async function gitBytes(folder: string, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const { exitCode, stdout, stderr } = await tryGit(folder, args, options);
  const command = args.find((word) => /^[a-z-]+$/.test(word) && !word.startsWith("-"));
  if (exitCode !== 0) throw new UserFacingError("environment", `git ${command} failed in ${folder}: ${stderr}`);
  return stdout;
}

export async function git(folder: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(folder, args, options)).toString().replace(/\n$/, "");
}

/** The answer to a question that git may fail, such as whether a ref exists. */
export async function askGit(folder: string, args: readonly string[]): Promise<string | null> {
  const { exitCode, stdout } = await tryGit(folder, args);
  return exitCode === 0 ? stdout.toString().replace(/\n$/, "") : null;
}

export function splitNul(output: string): string[] {
  return output.split("\0").filter(Boolean);
}
