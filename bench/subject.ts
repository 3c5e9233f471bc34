import { posix } from "node:path";
import { parseCheckerOutput } from "../server/compiler/parse-output";
import type { CheckerError } from "../server/compiler/report";
import { Clone } from "../server/repository/clone";
import { git } from "../server/repository/git";
import { resolveProfile } from "../server/repository/profile/resolve";
import { expandCommand } from "../server/repository/profile/scripts";
import type { WorkspacePool } from "../server/workspace/pool";
import type { Snapshot, Workspace } from "../server/workspace/workspace";
import type { Edit, Target } from "./edits";

/** A repository's HEAD, in a workspace. */
export class Subject {
  private round = 0;

  private constructor(
    readonly workspace: Workspace,
    readonly base: Snapshot,
  ) {}

  static async open(pool: WorkspacePool, repository: string): Promise<Subject> {
    const clone = await Clone.open(pool.machine.home, repository);
    const base = await git(repository, ["rev-parse", "HEAD"]);
    await clone.fetch(base);
    const profile = await resolveProfile(clone, base);
    return new Subject(await pool.acquire(clone), { base, tree: base, dependencies: base, profile });
  }

  /** The base with one edit, which no earlier snapshot has had. */
  async edited({ file, edits }: Target, edit: Edit): Promise<Snapshot> {
    const content = { mode: "100644" as const, bytes: Buffer.from(edits[edit](++this.round)) };
    return { ...this.base, tree: await this.workspace.clone.writeTree(this.base.base, new Map([[file, content]])) };
  }

  /** Loading also removes any build-info file, so the next `tsc` is cold. */
  async load(snapshot: Snapshot): Promise<Snapshot> {
    await this.workspace.load(snapshot);
    await this.byHand(snapshot.profile.prepare);
    return snapshot;
  }

  /** Runs the programs that scripts name, so that starting a package manager doesn't count against the baseline. */
  async byHand(commands: (string | null)[]): Promise<{ durationMs: number; errors: CheckerError[] }> {
    const { workspace, base } = this;
    const total = { durationMs: 0, errors: [] as CheckerError[] };
    for (const command of commands.filter((each) => each !== null)) {
      for (const { text, cwd } of await expandCommand(workspace.clone, base.base, command, base.profile.root)) {
        const { durationMs, output } = await workspace.exec(text, { cwd });
        total.durationMs += durationMs;
        for (const error of parseCheckerOutput(output))
          total.errors.push({ ...error, file: error.file && posix.join(cwd, error.file) });
      }
    }
    return total;
  }
}
