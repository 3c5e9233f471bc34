import { isDeepStrictEqual } from "node:util";
import type { ProjectServers } from "../agents/mcp/project-servers";
import type { Config } from "../config/config";
import type { ModelConnection } from "../config/model-connection";
import { whyTooLarge } from "../core/base/size-limits";
import { contentKey, deltaBetween, isEmptyDelta, type FileChange } from "../core/model/change";
import type { Holder, Wait } from "../core/model/wait";
import type { RunEvent } from "../core/run/events";
import type { RunState } from "../core/run/state";
import type { Gate } from "../gate/gate";
import { PageViewer } from "../preview/pictures/viewer";
import type { Clone, FileContent } from "../repository/clone";
import { attributeFiles, isAttributesFile } from "../repository/forms/attributes";
import { Conversion } from "../repository/forms/conversion";
import { blobId } from "../store/blobs";
import type { Clock } from "../system/clock";
import { FileError } from "../workspace/files";
import { contentInUse } from "../workspace/in-use";
import type { WorkspacePool } from "../workspace/pool";
import type { Scratch } from "../workspace/scratch";
import { storedForm } from "../workspace/stored-form";
import type { Snapshot, Workspace } from "../workspace/workspace";
import { BaseFiles } from "./base-files";
import { changeOfTree, snapshotOf, treeOfChange } from "./changes";
import type { Journal, RecordOptions } from "./journal";

export interface Capture {
  tree: string;
  /** Empty if the workspace holds what the log says. */
  events: RunEvent[];
  blobs: Uint8Array[];
  /** Files that the agent wrote but git ignores, and so are no part of the change. */
  ignored: string[];
  /** The attributes have changed, so a checkout may hold other files in another form than the workspace does. */
  needsLoading: boolean;
}

/** The part of the App that steps use. A replay has no more than this. */
export interface SessionParts {
  config: Config;
  pool: WorkspacePool;
  gate: Gate;
  clock: Clock;
}

/** What a live run can reach beyond its workspace. */
export interface RunServices {
  /** How runs that wait behind this one know it. */
  holder: Holder;
  servers: ProjectServers;
  readRun(id: string): Promise<RunState>;
  /** Tells the run that an undo reverts that the revert has landed. */
  tellOfUndo(undo: Pick<RunState, "id" | "source" | "landed" | "undos" | "pull" | "task">): Promise<void>;
  /** Why the project may pay for no further request to this model, or null. */
  whyOverCap(model: ModelConnection): Promise<string | null>;
  /** For a step that goes on for long: the events that take from the run what it may no longer do. */
  withdrawnPowers(run: RunState): Promise<RunEvent[]>;
}

/** One worker's hold on one run, from its `run.started` until the run ends or waits. */
export class Session {
  readonly viewer: PageViewer;
  private leased: Workspace | null = null;
  /** The snapshot that the workspace is known to hold. */
  private loaded: string | null = null;
  /** A state whose files the workspace is known to hold. Edits move this on without making a tree. */
  private held: RunState | null = null;
  private baseFiles: BaseFiles | null = null;
  private readonly trees = new Map<string, string>();

  constructor(
    readonly app: SessionParts,
    readonly clone: Clone,
    readonly journal: Journal,
    readonly signal: AbortSignal,
    /** Null in a replay, which calls no server and no model. */
    readonly services: RunServices | null,
    /** A replay has its own, since the run that it repeats may be at work on this machine. */
    private readonly ownScratch?: Scratch,
  ) {
    this.viewer = new PageViewer(app.pool, clone);
  }

  /** The run's `/tmp`. Without a sandbox there is none: commands have the machine's own. */
  scratchOf({ id }: RunState): Scratch | null {
    const { machine, scratch } = this.app.pool;
    return machine.sandbox.problem ? null : (this.ownScratch ?? scratch.of(id));
  }

  record(events: RunEvent[], options?: RecordOptions): Promise<RunState> {
    return this.decide(() => events, options);
  }

  decide(decide: (run: RunState) => RunEvent[], options: RecordOptions = {}): Promise<RunState> {
    return this.journal.decide(decide, options);
  }

  readonly announce = (text: string): void => this.journal.announce(text);

  /** Records what the run waits for or, with null, that the wait is over. Meanwhile a crash doesn't count against it. */
  readonly noteWait = async (wait: Wait | null): Promise<void> => {
    await this.decide(({ recovery: { wait: known } }) => {
      if (!wait) return known ? [{ type: "turn.taken", for: known.for }] : [];
      const isKnown = known?.for === wait.for && isDeepStrictEqual(known.behind, wait.behind);
      return isKnown ? [] : [{ type: "turn.awaited", ...wait }];
    });
  };

  snapshot(run: RunState): Promise<Snapshot> {
    return snapshotOf(run, (base, files) => this.treeOf(base, files));
  }

  /** The workspace, for a step that loads it itself or leaves it in an unknown state. */
  async borrow(): Promise<Workspace> {
    this.loaded = this.held = null;
    const waiter = { holder: this.services?.holder, onWait: this.noteWait };
    return (this.leased ??= await this.app.pool.acquire(this.clone, waiter));
  }

  /** The workspace, holding this snapshot's files. */
  async open(snapshot: Snapshot): Promise<Workspace> {
    if (this.held) this.holds(await this.snapshot(this.held));
    if (this.leased?.checkout.exists && this.loaded === JSON.stringify(snapshot)) return this.leased;
    const workspace = await this.borrow();
    await workspace.load(snapshot, this.signal);
    this.holds(snapshot);
    return workspace;
  }

  /** Notes that a step has left the workspace holding this snapshot. */
  holds(snapshot: Snapshot): void {
    this.loaded = JSON.stringify(snapshot);
    this.held = null;
  }

  /** The workspace, holding this state's files. While it does already, no git is started. */
  async workspaceFor(run: RunState): Promise<Workspace> {
    const { held, leased } = this;
    const same =
      held?.setup === run.setup &&
      held.change.files === run.change.files &&
      held.packages.installedFiles === run.packages.installedFiles &&
      held.packages.allowedScripts === run.packages.allowedScripts;
    const workspace = leased?.checkout.exists && same ? leased : await this.open(await this.snapshot(run));
    this.held = run;
    return workspace;
  }

  /** For a step that has left the workspace holding the very files that its events give the run. */
  async recordInWorkspace(events: RunEvent[], blobs: Uint8Array[] = []): Promise<void> {
    this.held = await this.record(events, { blobs });
  }

  async filesOf(base: string): Promise<BaseFiles> {
    if (this.baseFiles?.base !== base) {
      await this.clone.fetch(base, this.signal);
      this.baseFiles = await BaseFiles.of(this.clone, base);
    }
    return this.baseFiles;
  }

  /** By the attributes that this state's files give a path. */
  async conversionFor(run: RunState, base: string, path: string): Promise<Conversion> {
    if (!run.change.files.some((file) => isAttributesFile(file.path)))
      return (await this.filesOf(base)).conversionFor(path);
    return Conversion.of(this.clone, await this.treeOf(base, run.change.files), [path]);
  }

  /**
   * Reads back how the workspace differs from the log: at the paths that a tool wrote, or anywhere. `isInUse` says that an
   * agent is at work there, and `notItsOwn` are new files that Holdpoint has put there for it.
   */
  async capture(
    run: RunState,
    workspace: Workspace,
    wrote: readonly string[] | "unknown",
    { isInUse = false, notItsOwn = [] }: { isInUse?: boolean; notItsOwn?: readonly string[] } = {},
  ): Promise<Capture> {
    const contentOf = (path: string): FileContent | null =>
      isInUse ? contentInUse(workspace.root, path) : workspace.files.content(path);
    const last = await this.snapshot(run);
    const { base } = last;
    const known = run.change.files.map(({ path }) => path);
    const old = await this.clone.listFiles(base);
    // A file that new attributes store in another form has the same bytes in the workspace, so git doesn't list it.
    const paths = new Set(
      wrote === "unknown"
        ? [...known.filter((path) => old.has(path)), ...(await workspace.checkout.changedPaths())]
        : [...known, ...wrote],
    );
    for (const path of notItsOwn) if (!old.has(path) && !known.includes(path)) paths.delete(path);
    await workspace.checkout.requireNamable([...paths]);
    const excess = whyTooLarge([...paths].map((path) => ({ path, bytes: workspace.files.size(path) })));
    if (excess) throw new FileError("too_large", excess);
    const written = new Map([...paths].map((path) => [path, contentOf(path)]));
    // A workspace that has been deleted would look as if the agent had deleted every file.
    workspace.checkout.requireWhole();
    const contents = await storedForm(workspace, last, written, isInUse);
    const isAsLogged = ({ path, content }: FileChange): boolean => {
      const found = contents.get(path);
      return found ? found.mode === content?.mode && blobId(found.bytes) === content.blob : found === null && !content;
    };
    const isUnchanged = contents.size === run.change.files.length && run.change.files.every(isAsLogged);
    const tree = await (isUnchanged ? this.treeOf(base, run.change.files) : this.clone.writeTree(base, contents));
    const { files, blobs } = await changeOfTree(this.clone, base, tree);
    this.trees.set(treeKey(base, files), tree);

    // An edit's lines were counted without git, which may match them up differently. Its count is the one that stays.
    const counts = new Map(files.map(({ path, added }) => [path, added]));
    const miscounted = ({ path, added }: FileChange): boolean => (counts.get(path) ?? added) !== added;
    const delta = deltaBetween(
      run.change.files.filter((file) => !miscounted(file)),
      files,
    );
    const stillThere = delta.restored.filter(contentOf);
    const onBase = await this.clone.readFiles(base, stillThere);
    const ignored = stillThere.filter((path) => !onBase.has(path));
    const events: RunEvent[] = isEmptyDelta(delta) ? [] : [{ type: "files.changed", ...delta }];
    const rules = attributeFiles(await this.clone.listFiles(tree));
    const lastRules = attributeFiles(await this.clone.listFiles(last.tree));
    return { tree, blobs, ignored, events, needsLoading: !isDeepStrictEqual(rules, lastRules) };
  }

  close(): void {
    this.viewer.close();
    if (this.leased) this.app.pool.release(this.leased);
    this.leased = null;
  }

  async treeOf(base: string, files: readonly FileChange[]): Promise<string> {
    const key = treeKey(base, files);
    const tree = this.trees.get(key) ?? (await treeOfChange(this.journal, this.clone, base, files, this.signal));
    if (this.trees.size > 8) this.trees.clear();
    this.trees.set(key, tree);
    return tree;
  }
}

function treeKey(base: string, files: readonly FileChange[]): string {
  return [base, ...files.map(contentKey).sort()].join("\0");
}
