import { execa, type Options } from "execa";

export interface GitCall extends Pick<Options, "env" | "extendEnv"> {
  args: string[];
  input: string | Uint8Array;
}

export interface GitResult {
  exitCode: number | undefined;
  stdout: Buffer;
  stderr: string;
}

/** Null if there is no git. */
export async function launchGit({ args, ...options }: GitCall): Promise<GitResult | null> {
  const result = await execa("git", args, {
    ...options,
    // A Ctrl-C goes to the whole process group. It would end git halfway, and its failure would pass for an answer.
    detached: true,
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: 1024 ** 3,
    reject: false,
  });
  if (result.code === "ENOENT") return null;
  const { buffer, byteOffset, byteLength } = result.stdout;
  return {
    exitCode: result.exitCode,
    stdout: Buffer.from(buffer, byteOffset, byteLength),
    stderr: Buffer.from(result.stderr).toString().trim(),
  };
}
