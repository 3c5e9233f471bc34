import { pickVariables, type Environment } from "../config/environment";
import { guardGroup } from "../sandbox/reaper";
import { tryGit, type GitOptions } from "./git";

/** What signers, ssh and credential helpers need to find their agents, keyrings and proxies. No model's key is among it. */
const FOR_HELPERS = [
  /^(HOME|USER|LOGNAME|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|XDG_\w+|KRB5\w+|GNUPGHOME)$/,
  /^(SSH_\w+|GIT_(SSH|SSL)\w*|GIT_ASKPASS|GIT_PROXY_\w+|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE)$/,
  /^((GH|GITHUB|GITLAB)(_ENTERPRISE)?_TOKEN|(GH|GLAB)_CONFIG_DIR|GCM_\w+|VSCODE_GIT_\w+)$/,
  /^(https?|all|no)_proxy$/i,
];

/** The person on whose behalf git signs or pushes. */
export interface GitUser {
  env: Environment;
  signal?: AbortSignal;
  /** How long a signer or a push may take. The default leaves time to touch a hardware key. */
  patienceSeconds?: number;
}

export type UserGitResult = { ok: true; stdout: string; stderr: string } | { ok: false; problem: string };

/** Runs a git command that may call on the user's keys. It has no terminal to prompt on, and can't hang. */
export async function gitAsUser(
  repository: string,
  args: readonly string[],
  { env, signal, patienceSeconds = 60 }: GitUser,
  options: GitOptions = {},
): Promise<UserGitResult> {
  const forHelpers = pickVariables(env, (name) => FOR_HELPERS.some((pattern) => pattern.test(name)));
  const timeout = AbortSignal.timeout(patienceSeconds * 1000);
  const stop = AbortSignal.any([timeout, ...(signal ? [signal] : [])]);
  stop.throwIfAborted();
  let group = guardGroup(undefined);
  // The whole group is killed, since it is the signer or ssh that hangs, and not git.
  const kill = (): void => group.kill();
  stop.addEventListener("abort", kill);
  const { exitCode, stdout, stderr } = await tryGit(repository, args, {
    input: options.input,
    env: { ...forHelpers, ...options.env },
    onStart: (id) => (group = guardGroup(id)),
  });
  stop.removeEventListener("abort", kill);
  group.release();

  if (exitCode === 0) return { ok: true, stdout: stdout.toString().replace(/\n$/, ""), stderr };
  signal?.throwIfAborted();
  return { ok: false, problem: timeout.aborted ? `no answer within ${patienceSeconds} s` : withoutSecrets(stderr) };
}

/** A remote's address may hold a token, and git repeats it when it can't ask for a password. */
function withoutSecrets(output: string): string {
  const lines = output.split("\n").filter((line) => !line.startsWith("hint:"));
  return lines
    .join(" ")
    .replace(/(?<=:\/\/)[^/\s]*@/g, "")
    .replace(/\s+/g, " ")
    .trim();
}
