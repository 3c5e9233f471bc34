import { resolve } from "node:path";
import { refuse } from "../../core/base/errors";
import { isRemoteUrl } from "../../core/base/location";
import type { Clone } from "../../repository/clone";
import { isAncestor } from "../../repository/commits";
import { git, QUIET_CONFIG } from "../../repository/git";
import { RemoteOrigin } from "../../repository/remote-origin";
import { gitAsUser } from "../../repository/user-git";
import { PUSH } from "../push";

/** A repository on the forge, as git reaches it from the clone. Nothing is written in a project's folder. */
export class Remote {
  private readonly origin: RemoteOrigin;

  private constructor(
    private readonly clone: Clone,
    private readonly url: string,
    private readonly options: readonly string[],
    private readonly signal: AbortSignal | undefined,
  ) {
    this.origin = new RemoteOrigin(url, clone.gitDir, clone.env, options);
  }

  /** `remote` is a URL, or the name of one in the project's folder. */
  static async of(clone: Clone, remote: string, use: "fetch" | "push", signal?: AbortSignal): Promise<Remote> {
    const { repository } = clone;
    if (isRemoteUrl(repository)) return new Remote(clone, remote, [], signal);
    // The folder's own settings may hold the credentials for it. They may name hooks too, so those are turned off again.
    const file = resolve(repository, await git(repository, ["rev-parse", "--git-path", "config"]));
    const options = [`include.path=${file}`, ...QUIET_CONFIG].flatMap((setting) => ["-c", setting]);
    const ask = ["remote", "get-url", ...(use === "push" ? ["--push"] : []), "--", remote];
    return new Remote(clone, isRemoteUrl(remote) ? remote : await git(repository, ask), options, signal);
  }

  fetch(commit: string): Promise<void> {
    return this.clone.fetch(commit, this.signal, this.origin);
  }

  /** Fetches the commit at a branch's tip, and gives it. */
  async fetchTip(branch: string): Promise<string> {
    const tip = await this.origin.findBranch(branch, this.signal);
    if (!tip) refuse(`${this.origin.name} has no branch ${branch}: push or restore it there, and then go on.`);
    await this.fetch(tip);
    return tip;
  }

  /**
   * Adds a child of `from` to a branch, if that is still its tip. It gives null once the branch has the commit, and
   * otherwise the tip that someone else has pushed. It is safe to repeat.
   */
  async add(commit: string, branch: string, from: string): Promise<string | null> {
    const { clone, signal } = this;
    const ref = `refs/heads/${branch}`;
    const args = [...this.options, ...PUSH, `--force-with-lease=${ref}:${from}`, "--", this.url, `${commit}:${ref}`];
    const result = await gitAsUser(clone.gitDir, args, { env: clone.env, signal });
    if (result.ok) return null;
    const tip = await this.fetchTip(branch);
    if (tip !== from) return (await isAncestor(clone.gitDir, commit, tip)) ? null : tip;
    return refuse(
      `The push to ${this.origin.name} failed (${result.problem}): see that git may push to ${branch} without a prompt, then resume.`,
    );
  }

  /** Why git could not push a new branch there, or null. It sends nothing. */
  async whyNoPush(commit: string): Promise<string | null> {
    const { clone, signal } = this;
    const args = [...this.options, ...PUSH, "--dry-run", "--", this.url, `${commit}:refs/heads/holdpoint/trial`];
    const result = await gitAsUser(clone.gitDir, args, { env: clone.env, signal });
    return result.ok ? null : result.problem;
  }
}
