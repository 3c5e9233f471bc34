import type { Screen } from "../../core/model/pictures";
import type { Watcher } from "../../gate/context";
import type { Clone } from "../../repository/clone";
import type { WorkspacePool } from "../../workspace/pool";
import type { Snapshot, Workspace } from "../../workspace/workspace";
import type { Visit } from "./camera";
import type { Studio } from "./studio";

/** A development server holds much memory, so it doesn't wait long for the next look. */
const IDLE_MS = 2 * 60_000;
/** Providers scale down a picture that is any taller. */
const MOST_HEIGHT = 1560;

export interface LookRequest {
  path: string;
  screen: Screen;
  top: number;
}

export interface Look extends Visit {
  warnings: string[];
  /** What the application printed meanwhile. */
  printed: string;
}

interface Showing {
  key: string;
  workspace: Workspace;
  studio: Studio;
  stop: AbortController;
  compiled: Set<string>;
}

/**
 * Shows an agent the pages of its change. The application runs in a spare workspace, since development servers rewrite
 * files, and stays up for further looks at the same files.
 */
export class PageViewer {
  private showing: Showing | null = null;
  private closing: Promise<void> = Promise.resolve();
  private idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly pool: WorkspacePool,
    private readonly clone: Clone,
  ) {}

  async look(snapshot: Snapshot, { path, screen, top }: LookRequest, watcher: Watcher): Promise<Look> {
    clearTimeout(this.idle);
    const key = JSON.stringify(snapshot);
    if (this.showing?.key !== key || this.showing.studio.hasEnded) this.close();
    await this.closing;
    const stop = this.showing?.stop ?? new AbortController();
    const abort = (): void => stop.abort(watcher.signal?.reason);
    watcher.signal?.throwIfAborted();
    watcher.signal?.addEventListener("abort", abort);
    try {
      this.showing ??= { key, stop, compiled: new Set(), ...(await this.open(snapshot, stop.signal, watcher)) };
      const { studio, compiled } = this.showing;
      const logged = compiled.size > 0 ? studio.app.log() : "";
      watcher.onProgress?.(`Loading ${path}`);
      // A development server compiles a page at its first visit, and the page may fail or load twice meanwhile.
      const first = compiled.has(path) ? null : await studio.visit({ path, screen });
      compiled.add(path);
      const picture = { type: "jpeg" as const, top, mostHeight: MOST_HEIGHT };
      const visit = first?.failure ? first : await studio.visit({ path, screen, picture, wantsOutline: true });
      this.idle = setTimeout(() => this.close(), IDLE_MS).unref();
      const log = studio.app.log();
      return {
        ...visit,
        warnings: studio.app.warnings,
        printed: log.startsWith(logged) ? log.slice(logged.length) : log,
      };
    } catch (error) {
      this.close();
      throw error;
    } finally {
      watcher.signal?.removeEventListener("abort", abort);
    }
  }

  /** The workspace goes back once its application is gone. */
  close(): void {
    clearTimeout(this.idle);
    if (!this.showing) return;
    const { studio, workspace } = this.showing;
    this.showing = null;
    this.closing = studio
      .close()
      .finally(() => this.pool.release(workspace))
      .catch(console.error);
  }

  private async open(
    snapshot: Snapshot,
    signal: AbortSignal,
    { onProgress }: Watcher,
  ): Promise<Pick<Showing, "workspace" | "studio">> {
    // Every session has a viewer, and few ever need these.
    const [{ findChromium }, { Studio }] = await Promise.all([import("./chromium"), import("./studio")]);
    const chromium = await findChromium(this.pool.machine, signal);
    const workspace = await this.pool.acquireSpare(this.clone);
    try {
      return { workspace, studio: await Studio.open({ workspace, snapshot, signal, onProgress }, chromium) };
    } catch (error) {
      this.pool.release(workspace);
      throw error;
    }
  }
}
