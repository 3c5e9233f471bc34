import type { Environment } from "../config/environment";
import { UserFacingError } from "../core/base/errors";
import { listSome } from "../core/base/text";
import { FETCH, tryGit } from "./git";
import type { Origin } from "./origin";
import { describeRemoteFault } from "./remote-faults";
import { gitAsUser, type UserGitResult } from "./user-git";

/** A first fetch brings the whole history. */
const FETCH_PATIENCE_SECONDS = 30 * 60;
const NOT_GIVEN_BY_ID = /not our ref|unadvertised object/;

/** A repository that is reached by its URL, with the credentials of whoever runs Holdpoint. */
export class RemoteOrigin implements Origin {
  readonly configuredIn: string;
  /** A remote of the user's folder may have a token in its address. */
  readonly name: string;

  constructor(
    private readonly url: string,
    private readonly cloneDir: string,
    private readonly env: Environment,
    /** Options for git, which come before its command. */
    private readonly options: readonly string[] = [],
  ) {
    this.configuredIn = cloneDir;
    this.name = url.replace(/(?<=^https?:\/\/)[^/]*@/i, "");
  }

  async objectFormat(): Promise<string> {
    // There is no clone yet to ask from, and the data folder may lie in a repository with settings of its own.
    const [tip] = (await this.tips(undefined, "/")).values();
    if (!tip) throw new UserFacingError("environment", `${this.name} has no branch yet: push one, then try again.`);
    return tip.length === 64 ? "sha256" : "sha1";
  }

  async branches(): Promise<string[]> {
    return [...(await this.tips()).keys()];
  }

  async headBranch(): Promise<string | null> {
    const args = ["ls-remote", "--symref", "--", this.url, "HEAD"];
    const listed = this.answerOf(await gitAsUser(this.cloneDir, args, { env: this.env }));
    return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1] ?? null;
  }

  async findBranch(branch: string, signal?: AbortSignal): Promise<string | null> {
    return (await this.tips(signal)).get(branch) ?? null;
  }

  async branchTip(branch: string, signal?: AbortSignal): Promise<string> {
    const tips = await this.tips(signal);
    const tip = tips.get(branch);
    if (tip) return tip;
    const remedy = tips.size > 0 ? `push it, or choose one of ${listSome([...tips.keys()])}` : "push it";
    throw new UserFacingError("environment", `${this.name} has no branch "${branch}": ${remedy}.`);
  }

  uncommitted(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async download(commit: string, ref: string, signal: AbortSignal): Promise<void> {
    const user = { env: this.env, signal, patienceSeconds: FETCH_PATIENCE_SECONDS };
    const fetch = (refspec: string): Promise<UserGitResult> =>
      gitAsUser(this.cloneDir, [...this.options, ...FETCH, "--prune", "--", this.url, refspec], user);
    const byId = await fetch(`${commit}:${ref}`);
    if (byId.ok) return;
    if (!NOT_GIVEN_BY_ID.test(byId.problem)) throw this.unreachable(byId.problem);

    // A server that speaks only git's older protocol gives out nothing but tips, with their history.
    this.answerOf(await fetch("+refs/heads/*:refs/remote-branches/*"));
    if ((await tryGit(this.cloneDir, ["update-ref", ref, commit])).exitCode === 0) return;
    throw new UserFacingError(
      "environment",
      `${this.name} doesn't have the commit ${commit}: push it there on any branch, then try again.`,
    );
  }

  /** Each branch's commit, by name. */
  private async tips(signal?: AbortSignal, from = this.cloneDir): Promise<Map<string, string>> {
    const args = [...this.options, "ls-remote", "--heads", "--", this.url];
    const result = await gitAsUser(from, args, { env: this.env, signal });
    const rows = this.answerOf(result).matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm);
    return new Map([...rows].map(([, commit = "", branch = ""]) => [branch, commit]));
  }

  private answerOf(result: UserGitResult): string {
    if (result.ok) return result.stdout;
    throw this.unreachable(result.problem);
  }

  private unreachable(problem: string): UserFacingError {
    return new UserFacingError("environment", describeRemoteFault(this.name, problem));
  }
}
