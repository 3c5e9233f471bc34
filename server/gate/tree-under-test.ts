import { posix } from "node:path";
import { HOOK_CHECK } from "../core/model/hooks";
import type { ChangedFile, FileContent } from "../repository/clone";
import type { TreeEntry } from "../repository/known-objects";
import { purposeOf, runOnce } from "../repository/profile/programs";
import { expandCommand, type ShellStep } from "../repository/profile/scripts";
import type { CommandResult } from "../sandbox/command";
import { withServices, withVariables } from "../services/with-services";
import { LentSecrets } from "../workspace/lent-secrets";
import { rewrittenFiles } from "../workspace/rewritten";
import { whileStaged } from "../workspace/staging";
import type { ExecOptions, Snapshot, Workspace } from "../workspace/workspace";
import type { GateContext } from "./context";
import { ImportGraph } from "./import-graph";
import { hasSetUp, mayRunTests, mayUseDatabase, runWithSetUp } from "./set-up";

const FIRST_RUN_TIMEOUT_MS = 30 * 60_000;

/** Generous enough for a busy machine and a cold cache, yet an endless loop costs minutes and not half an hour. */
export function timeoutAfter(base: { durationMs: number } | null | undefined): number {
  return base ? Math.ceil(60_000 + 5 * base.durationMs) : FIRST_RUN_TIMEOUT_MS;
}

/** One tree under examination in a workspace: the base, the candidate, or the base with the candidate's tests. */
export class TreeUnderTest {
  readonly workspace: Workspace;
  readonly snapshot: Snapshot;
  /** Tracked files that `prepare` rewrites on the base too, so that no check is blamed for them. */
  readonly regenerated = new Set<string>();
  readonly lent: LentSecrets;
  private readonly successes = new Set<string>();
  private readonly renames: Map<string, string>;
  private graph: Promise<ImportGraph> | null = null;
  /** The workspace's count of uses just after this tree was loaded. */
  private loadedAt: number | null = null;

  private constructor(
    readonly context: GateContext,
    /** What differs from the base, with renames. */
    readonly changes: readonly ChangedFile[],
    readonly files: ReadonlyMap<string, TreeEntry>,
  ) {
    this.workspace = context.workspace;
    this.snapshot = context.snapshot;
    this.lent = new LentSecrets(this.workspace, this.snapshot.profile);
    this.renames = new Map(changes.map(({ oldPath, path }) => [oldPath, path]));
  }

  /** Reads what has changed. It does not touch the workspace: `load` does. */
  static async open(context: GateContext): Promise<TreeUnderTest> {
    const { clone } = context.workspace;
    const { base, tree } = context.snapshot;
    const [changes, files] = await Promise.all([
      clone.changedFiles(base, tree, { renames: true }),
      clone.listFiles(tree),
    ]);
    return new TreeUnderTest(context, changes, files);
  }

  /** Every path that the change adds, edits or removes. */
  get touchedPaths(): string[] {
    return [...new Set(this.changes.flatMap(({ oldPath, path }) => [oldPath, path]))];
  }

  /** `treeish` with some files replaced, on the same base and packages. It announces no progress. */
  async with(treeish: string, files: ReadonlyMap<string, FileContent | null>): Promise<TreeUnderTest> {
    const tree = await this.workspace.clone.writeTree(treeish, files);
    return TreeUnderTest.open({ ...this.context, onProgress: undefined, snapshot: { ...this.snapshot, tree } });
  }

  /** The same tree, for commands that another signal stops. */
  stoppedBy(signal: AbortSignal): TreeUnderTest {
    return new TreeUnderTest({ ...this.context, signal }, this.changes, this.files);
  }

  importGraph(): Promise<ImportGraph> {
    return (this.graph ??= ImportGraph.read(this.workspace.clone, this.snapshot, this.touchedPaths));
  }

  async load(): Promise<void> {
    const { signal, stepAside } = this.context;
    const load = (): Promise<void> => this.workspace.load(this.snapshot, signal);
    await (stepAside ? stepAside(load) : load());
    this.loadedAt = this.workspace.uses;
  }

  /** Whether no command has run since `load`, so that the workspace holds this tree and the packages and nothing else. */
  get isAsLoaded(): boolean {
    return this.loadedAt === this.workspace.uses;
  }

  announce(text: string): void {
    this.context.onProgress?.(text);
  }

  /** Where a file of the base is now. */
  pathOf(basePath: string): string {
    return this.renames.get(basePath) ?? basePath;
  }

  /** Expands a command by the base's scripts, whatever the change made of them. */
  steps(command: string | null): Promise<ShellStep[]> {
    const { base, profile } = this.snapshot;
    return command ? expandCommand(this.workspace.clone, base, command, profile.root) : Promise.resolve([]);
  }

  async stepsOfCheck(name: string, command: string): Promise<ShellStep[]> {
    const steps = await this.steps(command);
    return name === HOOK_CHECK ? steps.map((step) => ({ ...step, staged: true })) : steps;
  }

  /** Whether the change deleted the package that a step belongs to. */
  hasDeleted({ cwd }: ShellStep): boolean {
    const inside = (path: string): boolean => path.startsWith(`${cwd}/`);
    return this.changes.some(({ oldPath }) => inside(oldPath)) && ![...this.files.keys()].some(inside);
  }

  async run(step: ShellStep, given: ExecOptions): Promise<CommandResult> {
    const { workspace, lent } = this;
    if (step.staged) {
      return whileStaged(workspace, this.touchedPaths, (mounts) =>
        this.run({ ...step, staged: false }, { ...given, mounts: [...mounts, ...(given.mounts ?? [])] }),
      );
    }
    if (step.daemons)
      return this.run({ ...step, daemons: undefined, text: [...step.daemons, `(${step.text}\n)`].join(" && ") }, given);
    const { profile } = this.snapshot;
    const isTest = mayRunTests(step);
    const env = { ...(isTest && lent.variables), ...this.cacheFor(step), ...given.env };
    const own = { cwd: step.cwd, signal: this.context.signal, network: isTest && profile.network, ...given, env };
    const options = await (mayUseDatabase(step) ? withServices : withVariables)(this.context, own);
    const result = await lent.during(
      workspace.files,
      (path) => this.files.has(path),
      () =>
        hasSetUp(profile, step) ? runWithSetUp(workspace, profile, step, options) : workspace.exec(step.text, options),
    );
    return { ...result, output: lent.hide(result.output) };
  }

  succeeded(step: ShellStep): void {
    this.successes.add(stepKey(step));
  }

  hasSucceeded(step: ShellStep): boolean {
    return this.successes.has(stepKey(step));
  }

  /** The tree's files that commands have changed or deleted since it was loaded. */
  async rewrittenFiles(): Promise<string[]> {
    if (this.isAsLoaded) return [];
    const changed = this.changes.map(({ path }) => path);
    // Next writes this file anew, in a form of its own, for each of dev, build and typegen.
    const isNexts = (path: string): boolean => posix.basename(path) === "next-env.d.ts" && !changed.includes(path);
    const rewritten = await rewrittenFiles(this.workspace, this.snapshot, changed);
    return rewritten.filter((path) => !this.regenerated.has(path) && !isNexts(path));
  }

  /**
   * The same, for a command that runs code. Bundlers' plugins write declaration files such as components.d.ts at each
   * build, and nothing runs those. One that the change itself has edited still counts, since that edit would not last.
   */
  async rewrittenCode(): Promise<string[]> {
    const isEdited = (path: string): boolean => this.changes.some((change) => change.path === path);
    return (await this.rewrittenFiles()).filter((path) => !/\.d\.[cm]?ts$/.test(path) || isEdited(path));
  }

  /** Puts the tracked files back, and removes all others but the packages and whatever files are under `keep`. */
  restore(keep: readonly string[] = []): Promise<void> {
    return this.workspace.checkout.reset(this.snapshot, [...this.workspace.installation.folders, ...keep]);
  }

  /** xo needs node_modules/.cache, and unless told looks elsewhere when node_modules itself is read-only. */
  private cacheFor(step: ShellStep): Record<string, string> {
    const packages = posix.join(step.cwd, "node_modules");
    if (purposeOf(step) !== "lint" || !this.workspace.installation.folders.includes(packages)) return {};
    return { CACHE_DIR: posix.join(this.workspace.root, packages, ".cache") };
  }
}

/** A bare `vitest` runs once here, just as the `vitest run` that the profile makes of it. */
function stepKey(step: ShellStep): string {
  return JSON.stringify([step.cwd, runOnce(step).text]);
}
