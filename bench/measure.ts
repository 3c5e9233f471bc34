import { prepareBaseline } from "../server/gate/baseline";
import { runGate } from "../server/gate/gate";
import { checkTypes } from "../server/gate/types/check";
import { parseCheckerOutput } from "../server/gate/types/parse-output";
import { Clone } from "../server/project/clone";
import { git } from "../server/project/git";
import { resolveProfile } from "../server/project/profile/resolve";
import { expandCommand } from "../server/project/profile/scripts";
import { UserFacingError } from "../server/run/errors";
import { count } from "../server/run/text";
import type { WorkspacePool } from "../server/workspace/pool";
import type { Snapshot, Workspace } from "../server/workspace/workspace";
import { findTarget, type Target } from "./edits";

const BASELINE_ROUNDS = 3;
const BODY_ROUNDS = 7;

export interface Row {
  compiler: string;
  name: string;
  baselineMs: number;
  measuredMs: number;
  /** How many times faster it must be, or null for a row that only informs. */
  target: number | null;
}

/** A repository's HEAD, installed in a workspace. */
export class Subject {
  private round = 0;

  private constructor(
    private readonly workspace: Workspace,
    private readonly base: Snapshot,
  ) {}

  static async open(pool: WorkspacePool, repository: string): Promise<Subject> {
    const clone = await Clone.open(pool.machine.home, repository);
    const base = await git(repository, ["rev-parse", "HEAD"]);
    await clone.fetch(base);
    const profile = await resolveProfile(clone, base);
    return new Subject(await pool.acquire(clone), { base, tree: base, dependencies: base, profile });
  }

  async measure({ verify }: { verify: boolean }): Promise<Row[]> {
    const { workspace, base } = this;
    await this.load(base);
    const first = await checkTypes(workspace, base);
    if (first.broken) throw new UserFacingError("environment", `The types can't be checked: ${first.broken}`);
    const blobs = await workspace.clone.readFiles(base.base, first.checkedFiles ?? []);
    const sources = new Map(
      [...blobs].filter(([path]) => /\.tsx?$/.test(path)).map(([path, bytes]) => [path, bytes.toString()]),
    );
    const [declared, inferred] = [findTarget(sources, "declared"), findTarget(sources, "inferred")];
    if (!declared)
      throw new UserFacingError("usage", "No exported function declares its return type: try another repository.");
    const compiler = (await workspace.exec("tsc --version")).output.replace("Version", "TypeScript").trim();
    const native = /^TypeScript ([7-9]|\d\d)/.test(compiler);
    console.error(
      `${compiler}, ${count(sources.size, "file")}: editing ${declared.name} in ${declared.file}, which ${declared.importers} import`,
    );

    const warmAfter = async (
      rounds: number,
      target: Target,
      edit: "withStatement" | "withParameter",
    ): Promise<number> => {
      // The step from the last row's edit to this one's is another kind of change.
      await checkTypes(workspace, await this.load(await this.edited(target, edit)));
      return median(
        rounds,
        async () => (await checkTypes(workspace, await this.load(await this.edited(target, edit)))).durationMs,
      );
    };
    const baselineMs = await median(BASELINE_ROUNDS, async () =>
      this.coldTypes(await this.edited(declared, "withParameter")),
    );
    const row = (name: string, measuredMs: number, target: number | null): Row => ({
      compiler,
      name,
      baselineMs,
      measuredMs,
      target,
    });
    const rows = [
      row("Body edit", await warmAfter(BODY_ROUNDS, declared, "withStatement"), native ? 3 : 30),
      row(
        "Widely imported signature",
        await warmAfter(BASELINE_ROUNDS, declared, "withParameter"),
        native ? null : 1.5,
      ),
    ];
    if (inferred)
      rows.push(
        row("Body edit, return type inferred", await warmAfter(BASELINE_ROUNDS, inferred, "withStatement"), null),
      );
    if (verify) rows.push({ compiler, name: "Green verify", ...(await this.verify(declared)), target: 1 });
    workspace.dispose();
    return rows;
  }

  /** Also makes sure that the two sides of the comparison find the same. */
  private async coldTypes(snapshot: Snapshot): Promise<number> {
    const warm = await checkTypes(this.workspace, await this.load(snapshot));
    const { durationMs, output } = await this.byHand([snapshot.profile.typecheck]);
    const cold = new Set(parseCheckerOutput(output).map(({ line, column, code }) => `${line} ${column} ${code}`));
    const missed = [...cold].filter(
      (key) => !warm.diagnostics.some(({ line, column, code }) => key === `${line} ${column} ${code}`),
    );
    if (missed.length > 0) throw new Error(`The warm compiler missed ${count(missed.length, "error")}:\n${output}`);
    return durationMs;
  }

  private async verify(target: Target): Promise<Pick<Row, "baselineMs" | "measuredMs">> {
    const { workspace, base } = this;
    const { prepare, typecheck, test, checks } = base.profile;
    await prepareBaseline({ workspace, snapshot: base });
    const byHand: number[] = [];
    const measuredMs = await median(BASELINE_ROUNDS, async () => {
      // A comment, because a linter may object to an idle statement. The compiler treats the two alike.
      const snapshot = await this.edited(target, "withComment");
      const started = performance.now();
      const { verdict, feedback } = await runGate({
        workspace,
        snapshot,
        done: { kind: "refactor" },
        protect: [],
        plannedFiles: null,
      });
      const elapsed = performance.now() - started;
      if (!verdict.passed) throw new UserFacingError("environment", `The edit did not pass the gate:\n${feedback}`);
      byHand.push((await this.byHand([...prepare, typecheck, test, ...Object.values(checks)])).durationMs);
      return elapsed;
    });
    return { baselineMs: middleOf(byHand), measuredMs };
  }

  private async byHand(commands: (string | null)[]): Promise<{ durationMs: number; output: string }> {
    const total = { durationMs: 0, output: "" };
    for (const command of commands.filter((each) => each !== null)) {
      for (const { text, cwd } of await expandCommand(
        this.workspace.clone,
        this.base.base,
        command,
        this.base.profile.root,
      )) {
        const { durationMs, output } = await this.workspace.exec(text, { cwd });
        total.durationMs += durationMs;
        total.output += output;
      }
    }
    return total;
  }

  private async edited(target: Target, edit: "withStatement" | "withComment" | "withParameter"): Promise<Snapshot> {
    const content = { mode: "100644" as const, bytes: Buffer.from(target[edit](++this.round)) };
    return {
      ...this.base,
      tree: await this.workspace.clone.writeTree(this.base.base, new Map([[target.file, content]])),
    };
  }

  /** Loading also removes any build-info file, so the next `tsc` is cold. */
  private async load(snapshot: Snapshot): Promise<Snapshot> {
    await this.workspace.load(snapshot);
    await this.byHand(snapshot.profile.prepare);
    return snapshot;
  }
}

async function median(rounds: number, measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < rounds) times.push(await measure());
  return middleOf(times);
}

function middleOf(times: number[]): number {
  return times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)] ?? NaN;
}
