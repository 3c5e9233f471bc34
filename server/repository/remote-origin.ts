import type { Environment } from "../config/environment";
import { refuse, UserFacingError } from "../core/base/errors";
import { listSome } from "../core/base/text";
import type { Landing } from "../core/run/events";
import { pullRequestLink } from "../landing/pull-request-link";
import { PUSH } from "../landing/push";
import type { Clone } from "./clone";
import { commitOfRun, writeCommit } from "./commits";
import { FETCH, tryGit } from "./git";
import type { LandingOutcome, LandingRequest, Origin } from "./origin";
import { gitAsUser, type UserGitResult } from "./user-git";

/** What a person's own clone of the URL calls it. */
const REMOTE_NAME = "origin";
/** A first fetch brings the whole history. */
const FETCH_PATIENCE_SECONDS = 30 * 60;
const NOT_GIVEN_BY_ID = /not our ref|unadvertised object/;

/** A repository that is reached by its URL, with the credentials of whoever runs Holdpoint. */
export class RemoteOrigin implements Origin {
  readonly configuredIn: string;
  private readonly url: string;

  constructor(
    private readonly clone: Clone,
    private readonly env: Environment,
  ) {
    this.configuredIn = clone.gitDir;
    this.url = clone.repository;
  }

  async objectFormat(): Promise<string> {
    // There is no clone yet to ask from, and the data folder may lie in a repository with settings of its own.
    const [tip] = (await this.tips(undefined, "/")).values();
    if (!tip) throw new UserFacingError("environment", `${this.url} has no branch yet: push one, then try again.`);
    return tip.length === 64 ? "sha256" : "sha1";
  }

  async branches(): Promise<string[]> {
    return [...(await this.tips()).keys()];
  }

  async headBranch(): Promise<string | null> {
    const args = ["ls-remote", "--symref", "--", this.url, "HEAD"];
    const listed = this.answerOf(await gitAsUser(this.clone.gitDir, args, { env: this.env }));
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
    throw new UserFacingError("environment", `${this.url} has no branch "${branch}": ${remedy}.`);
  }

  uncommitted(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async download(commit: string, ref: string, signal: AbortSignal): Promise<void> {
    const user = { env: this.env, signal, patienceSeconds: FETCH_PATIENCE_SECONDS };
    const fetch = (refspec: string): Promise<UserGitResult> =>
      gitAsUser(this.clone.gitDir, [...FETCH, "--prune", "--", this.url, refspec], user);
    const byId = await fetch(`${commit}:${ref}`);
    if (byId.ok) return;
    if (!NOT_GIVEN_BY_ID.test(byId.problem)) throw this.unreachable(byId.problem);

    // A server that speaks only git's older protocol gives out nothing but tips, with their history.
    this.answerOf(await fetch("+refs/heads/*:refs/remote-branches/*"));
    if ((await tryGit(this.clone.gitDir, ["update-ref", ref, commit])).exitCode === 0) return;
    throw new UserFacingError(
      "environment",
      `${this.url} doesn't have the commit ${commit}: push it there on any branch, then try again.`,
    );
  }

  async createBranch(branch: string, commit: string): Promise<void> {
    const result = await this.push(branch, null, commit);
    if (result.ok || (await this.findBranch(branch).catch(() => null)) === commit) return;
    refuse(`The push of ${branch} to ${this.url} failed (${result.problem}): see that you may push, then try again.`);
  }

  /** There is nowhere else for a branch to be. */
  deliveryRemote(): Promise<string> {
    return Promise.resolve(REMOTE_NAME);
  }

  async land(landing: Landing, request: LandingRequest): Promise<LandingOutcome> {
    const { target, delivery, signal } = request;
    const { base, commit, branch } = landing;
    const create = delivery?.extend === false;
    const expected = create ? null : base;
    const readTip = (): Promise<string | null> =>
      create ? this.findBranch(branch, signal) : this.branchTip(branch, signal);
    const landed = (as: string, output = ""): LandingOutcome => {
      const url = pullRequestLink({ address: this.url, branch, into: create ? target : null, output });
      return { kind: "landed", commit: as, delivered: delivery ? { remote: REMOTE_NAME, url } : undefined };
    };

    await this.clone.fetch(base, signal);
    let tip = await readTip();
    if (tip === null || tip === expected) {
      await writeCommit(this.clone, landing);
      await request.publish?.();
      const result = await this.push(branch, expected, commit, signal);
      if (result.ok) return landed(commit, result.stderr);
      // Someone else may have pushed first, or this push may have arrived and only its answer been lost.
      tip = await readTip();
      if (tip === null || tip === expected) refuse(this.whyNotPushed(branch, result.problem, create));
    }

    await this.clone.fetch(tip, signal);
    const found = await commitOfRun(this.clone.gitDir, request.runId, `${base}..${tip}`);
    if (found) return landed(found);
    if (create) refuse(`${this.url} has a branch ${branch} already, without this change: rename it, then resume.`);
    return { kind: "moved", tip };
  }

  private whyNotPushed(branch: string, problem: string, isNew: boolean): string {
    const otherwise = isNew ? "" : ", or land on a new branch instead";
    return `The push of ${branch} to ${this.url} failed (${problem}): see that Holdpoint's git may push to that branch and resume${otherwise}.`;
  }

  /** A compare-and-swap: the branch must be at `from` or, for null, not exist. The commit is a child of `from`. */
  private push(branch: string, from: string | null, commit: string, signal?: AbortSignal): Promise<UserGitResult> {
    const ref = `refs/heads/${branch}`;
    const args = [...PUSH, `--force-with-lease=${ref}:${from ?? ""}`, "--", this.url, `${commit}:${ref}`];
    return gitAsUser(this.clone.gitDir, args, { env: this.env, signal });
  }

  /** Each branch's commit, by name. */
  private async tips(signal?: AbortSignal, from = this.clone.gitDir): Promise<Map<string, string>> {
    const result = await gitAsUser(from, ["ls-remote", "--heads", "--", this.url], { env: this.env, signal });
    const rows = this.answerOf(result).matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm);
    return new Map([...rows].map(([, commit = "", branch = ""]) => [branch, commit]));
  }

  private answerOf(result: UserGitResult): string {
    if (result.ok) return result.stdout;
    throw this.unreachable(result.problem);
  }

  private unreachable(problem: string): UserFacingError {
    return new UserFacingError(
      "environment",
      `${this.url} can't be read (${problem}): see that "git ls-remote" reads it without a prompt where Holdpoint runs, then try again.`,
    );
  }
}
