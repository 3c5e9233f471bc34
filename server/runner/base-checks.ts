import { join } from "node:path";
import { z } from "zod";
import { messageOf, UserFacingError } from "../core/base/errors";
import { BaseReport, reportOn } from "../gate/base-report";
import { forgetBaseline, type Baseline } from "../gate/baseline-cache";
import type { Watcher } from "../gate/context";
import type { Gate } from "../gate/gate";
import { projectFolder } from "../repository/clone";
import type { Clones } from "../repository/clones";
import { resolveProfile } from "../repository/profile/resolve";
import type { Project } from "../store/projects";
import type { Clock } from "../system/clock";
import { readJsonFile, writeJsonFile } from "../system/json-file";
import { unlessAborted } from "../system/unless-aborted";
import type { WorkspacePool } from "../workspace/pool";
import type { Workspace } from "../workspace/workspace";

/** The latest look at a project's target, by a run or on request. */
export const BaseCheck = z.object({
  at: z.number(),
  commit: z.string().nullable(),
  report: BaseReport.nullable(),
  /** Null where the packages were there already. */
  installMs: z.number().nullable(),
  /** Why there is no report, as when the install failed. */
  failure: z.string().nullable(),
});
export type BaseCheck = z.infer<typeof BaseCheck>;

export interface BaseCheckStatus {
  /** What a check that is under way is doing. */
  progress: string | null;
  latest: BaseCheck | null;
  /** This machine has no sandbox, and nobody has agreed to run the project's code without one. */
  needsConsent: boolean;
}

/** Where the project's page asks. */
export interface BaseCheckService {
  status(project: Project): BaseCheckStatus | Promise<BaseCheckStatus>;
  start(project: Project): void | Promise<void>;
}

export type BaseCheckNews = Pick<BaseCheckStatus, "progress"> | { latest: BaseCheck };

interface Running {
  progress: string;
  next: Project | null;
  finished: Promise<void>;
}

/** Runs a project's checks on its target with no run, and keeps what they found for the project's page. */
export class BaseChecks implements BaseCheckService {
  /** For a team, whose pages are served by other processes. */
  onNews: (projectId: string, news: BaseCheckNews) => void = () => undefined;
  private readonly running = new Map<string, Running>();
  private readonly stop = new AbortController();

  constructor(private readonly parts: { clones: Clones; pool: WorkspacePool; gate: Gate; clock: Clock }) {}

  status(project: Project): BaseCheckStatus {
    return {
      progress: this.running.get(project.id)?.progress ?? null,
      latest: readJsonFile(this.fileOf(project), BaseCheck.nullable().catch(null)),
      needsConsent: this.parts.pool.machine.sandbox.problem !== null && !project.settings.sandboxWaived,
    };
  }

  /** Returns at once. What was known of the commit is dropped, since something outside it may have been fixed. */
  start(project: Project): void {
    if (this.status(project).needsConsent) return;
    const underWay = this.running.get(project.id);
    if (underWay) {
      // Its settings may have changed since that check began.
      underWay.next = project;
      return;
    }
    const state: Running = { progress: "Reading the repository", next: project, finished: Promise.resolve() };
    const onProgress = (progress: string): void => {
      state.progress = progress;
      this.onNews(project.id, { progress });
    };
    const checkAll = async (): Promise<void> => {
      for (let next = state.next; next && !this.stop.signal.aborted; next = state.next) {
        state.next = null;
        await this.check(next, onProgress).catch((error: unknown) => console.error(error));
      }
      this.running.delete(project.id);
    };
    this.running.set(project.id, state);
    state.finished = checkAll();
  }

  /** For a run, which would otherwise install a second workspace and do the same work beside the first. */
  async finished({ id }: Project, { signal, onProgress, onWait }: Watcher = {}): Promise<void> {
    const state = this.running.get(id);
    if (!state) return;
    onProgress?.("Waiting for the check of the project's base");
    await onWait?.(true);
    await unlessAborted(state.finished, signal);
    await onWait?.(false);
  }

  /** For a run that has checked the project's usual target. */
  found(project: Project, commit: string, baseline: Baseline, installMs: number | null = null): void {
    this.note(project, { commit, report: reportOn(baseline), installMs, failure: null });
  }

  async close(): Promise<void> {
    this.stop.abort();
    await Promise.all([...this.running.values()].map(({ finished }) => finished));
  }

  private async check(project: Project, onProgress: (text: string) => void): Promise<void> {
    const { signal } = this.stop;
    const { clones, pool, gate } = this.parts;
    let workspace: Workspace | null = null;
    let base: string | null = null;
    try {
      const clone = await clones.open(project.location);
      workspace = await pool.acquire(clone);
      base = await clone.fetchTip(project.target, signal);
      const profile = await resolveProfile(clone, base, project.settings.profile);
      const context = { workspace, snapshot: { base, tree: base, dependencies: base, profile }, signal, onProgress };
      await forgetBaseline(context);

      onProgress("Installing the packages");
      const started = performance.now();
      const { generation } = workspace.installation;
      await workspace.load(context.snapshot, signal);
      const installed = workspace.installation.generation !== generation;
      const installMs = installed ? performance.now() - started : null;
      this.found(project, base, (await gate.knowBase(context)).baseline, installMs);
    } catch (error) {
      if (signal.aborted) return;
      this.note(project, { commit: base, report: null, installMs: null, failure: messageOf(error) });
      if (!(error instanceof UserFacingError)) throw error;
    } finally {
      if (workspace) pool.release(workspace);
    }
  }

  private note(project: Project, check: Omit<BaseCheck, "at">): void {
    const latest = { at: this.parts.clock.now(), ...check };
    writeJsonFile(this.fileOf(project), latest);
    this.onNews(project.id, { latest });
  }

  private fileOf({ location }: Project): string {
    return join(projectFolder(this.parts.pool.machine.home, location), "base-check.json");
  }
}
