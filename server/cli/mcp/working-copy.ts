import pLimit from "p-limit";
import type { CheckContext, FileContext } from "../../agents/builtin/tools/contract";
import type { Environment } from "../../config/environment";
import { ensureDataFolder } from "../../config/ownership";
import { UserFacingError } from "../../core/base/errors";
import type { Candidate } from "../../core/model/verdict";
import { createGate, type Gate } from "../../gate/gate";
import { runGate } from "../../gate/judge";
import type { Clone } from "../../repository/clone";
import { askGit, git, splitNul } from "../../repository/git";
import { resolveProfile } from "../../repository/profile/resolve";
import { FileError, WorkspaceFiles } from "../../workspace/files";
import type { WorkspacePool } from "../../workspace/pool";
import type { Snapshot, Workspace } from "../../workspace/workspace";
import { resolveCandidate } from "../check/candidate";
import { withEvidence, type Checked } from "../check/gather";
import { dependenciesFor, openPool } from "../open-repository";

const MOST_OUTPUT = 40_000;

export interface CallContext {
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

/** A checkout's files, without those that git ignores: `.env` is among them. */
class ListedFiles extends WorkspaceFiles {
  constructor(
    root: string,
    private readonly listed: ReadonlySet<string>,
  ) {
    super(root);
  }

  override read(path: string): Buffer {
    if (this.listed.has(this.resolve(path))) return super.read(path);
    throw new FileError("not_found", `${path} is no file, or one that git ignores. Use grep_search to find another.`);
  }
}

/** The person's checkout, as it is at each call. It is only read: the checks run on a copy, in the sandbox. */
export class WorkingCopy {
  private readonly gate: Gate;
  private pool: WorkspacePool | undefined;
  /** Calls take turns, so that they can share one workspace and its warm compiler. */
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly clone: Clone,
    private readonly env: Environment,
    private readonly consent: { trusted: string; install: boolean; noSandbox: boolean },
  ) {
    this.gate = createGate({ home: ensureDataFolder(env), env });
  }

  async forReading({ signal }: CallContext): Promise<FileContext> {
    const { repository } = this.clone;
    const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=node_modules/"];
    const listed = new Set(splitNul(await git(repository, list)));
    const paths = (): Promise<string[]> => Promise.resolve([...listed].sort());
    return {
      files: new ListedFiles(repository, listed),
      paths,
      mostOutput: MOST_OUTPUT,
      isInView: () => false,
      signal,
    };
  }

  /** The caller may have committed its own mistakes, so nothing is excused for being on HEAD already. */
  probe<T>(call: CallContext, work: (context: CheckContext) => Promise<T>): Promise<T> {
    return this.inWorkspace(null, call, async (workspace, snapshot) => {
      await workspace.load(snapshot, call.signal);
      const reading = { ...(await this.forReading(call)), files: workspace.files };
      return work({
        ...reading,
        ...call,
        gate: this.gate,
        workspace,
        snapshot: () => Promise.resolve(snapshot),
        absolute: true,
      });
    });
  }

  judge(
    { evidence, ...refs }: { base: string; head?: string; evidence?: boolean },
    call: CallContext,
  ): Promise<Checked> {
    return this.inWorkspace(refs, call, async (workspace, snapshot, pool) => {
      const { verdict } = await runGate({ ...call, workspace, snapshot, done: null, protect: [], plannedFiles: null });
      if (!evidence) return { ...verdict, evidence: null };
      return withEvidence(verdict, { ...call, gate: this.gate, pool, clone: this.clone, snapshot });
    });
  }

  async close(): Promise<void> {
    await this.oneAtATime(() => this.pool?.close());
  }

  /** With no `refs`, the working tree is checked as a whole and compared with nothing. */
  private inWorkspace<T>(
    refs: { base: string; head?: string } | null,
    { signal }: CallContext,
    work: (workspace: Workspace, snapshot: Snapshot, pool: WorkspacePool) => Promise<T>,
  ): Promise<T> {
    const { clone, env, consent } = this;
    return this.oneAtATime(async () => {
      signal.throwIfAborted();
      const found = await resolveCandidate(clone, refs ?? { base: "HEAD" });
      const candidate = refs ? found : await asItsOwnBase(clone, found);
      const pool = (this.pool ??= await openPool(env, consent.noSandbox).catch(leaveToPerson));
      const snapshot = await snapshotOf(clone, candidate, consent.trusted, consent.install).catch(leaveToPerson);
      const workspace = await pool.acquire(clone);
      return work(workspace, snapshot, pool).finally(() => pool.release(workspace));
    });
  }
}

function leaveToPerson(error: unknown): never {
  if (!(error instanceof UserFacingError) || !/pass --/.test(error.message)) throw error;
  throw new UserFacingError(error.code, `${error.message} Only a person can, where they start "holdpoint mcp".`);
}

const FIXED_IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Holdpoint"],
    [`GIT_${role}_EMAIL`, "holdpoint@localhost"],
    [`GIT_${role}_DATE`, "@0 +0000"],
  ]),
);

/** The candidate as a base of its own, so that its own commands check it, and all of it. Only the clone gets the commit. */
async function asItsOwnBase(clone: Clone, { base, tree }: Candidate): Promise<Candidate> {
  const args = ["commit-tree", "--no-gpg-sign", "-m", "The working tree", "-p", base, tree];
  return { base: await git(clone.gitDir, args, { env: FIXED_IDENTITY }), tree };
}

/**
 * The caller can commit, so a commit is no sign of a person's consent. `trusted` is what they had when they started the
 * server. Only it and its ancestors may say what is downloaded, and how.
 */
async function snapshotOf(clone: Clone, candidate: Candidate, trusted: string, install: boolean): Promise<Snapshot> {
  const { base } = candidate;
  const isOld = (await askGit(clone.gitDir, ["merge-base", "--is-ancestor", base, trusted])) !== null;
  const dependencies = await dependenciesFor(clone, candidate, true);
  for (const installed of new Set([base, dependencies]))
    if (installed !== base || !isOld) await dependenciesFor(clone, { base: trusted, tree: installed }, install);
  const profile = await resolveProfile(clone, base);
  if (isOld) return { ...candidate, dependencies, profile };
  const { root, packageManager, install: command } = await resolveProfile(clone, trusted);
  return { ...candidate, dependencies, profile: { ...profile, root, packageManager, install: command } };
}
