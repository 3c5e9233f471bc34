import { join } from "node:path";
import { z } from "zod";
import { messageOf, UserFacingError } from "../core/base/errors";
import { Coverage } from "../core/model/coverage";
import { Stage, StagesSoFar } from "../core/model/stages";
import { Wait } from "../core/model/wait";
import { BaseReport, reportOn } from "../gate/base-report";
import { forgetBaseline, type Baseline } from "../gate/baseline-cache";
import type { Gate } from "../gate/gate";
import { projectFolder } from "../repository/clone";
import type { Clones } from "../repository/clones";
import type { FolderUse } from "../repository/folder-users";
import { resolveProfile } from "../repository/profile/resolve";
import type { Project } from "../store/projects";
import type { Clock } from "../system/clock";
import { readJsonFile, writeJsonFile } from "../system/json-file";
import { StageLog } from "../system/stage-log";
import type { Waiter } from "../system/turns";
import { unlessAborted } from "../system/unless-aborted";
import type { WorkspacePool } from "../workspace/pool";
import type { Workspace } from "../workspace/workspace";

/** The latest look at a project's target, by a run or on request. */
export const BaseCheck = z.object({
  at: z.number(),
  commit: z.string().nullable(),
  report: BaseReport.nullable(),
  /** The stages before the report's own, such as the install. */
  setUp: z.array(Stage).default([]),
  /** A run doesn't work it out, so it may be that of an earlier commit. */
  coverage: Coverage.nullable().default(null),
  /** Why there is no report, as when the install failed. */
  failure: z.string().nullable(),
});
export type BaseCheck = z.infer<typeof BaseCheck>;

/** How far a check that is under way has come. `text` says what it is doing now, unless it waits. */
export const BaseCheckProgress = StagesSoFar.extend({
  text: z.string(),
  wait: Wait.nullish(),
  isQueued: z.boolean().optional(),
});
export type BaseCheckProgress = z.infer<typeof BaseCheckProgress>;

export const notBegun = (text: string): BaseCheckProgress => ({ text, ended: [], running: null });

export interface BaseCheckStatus {
  progress: BaseCheckProgress | null;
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

const READING = notBegun("Reading the repository");

interface Running {
  progress: BaseCheckProgress;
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
    const state: Running = { progress: READING, next: project, finished: Promise.resolve() };
    const tell = (news: Partial<BaseCheckProgress>): void => {
      state.progress = { ...state.progress, ...news };
      this.onNews(project.id, { progress: state.progress });
    };
    const checkAll = async (): Promise<void> => {
      for (let next = state.next; next && !this.stop.signal.aborted; next = state.next) {
        state.next = null;
        const checked = next;
        const check = async ({ signal, isGoing }: FolderUse): Promise<void> => {
          await this.check(checked, tell, signal).catch((error: unknown) => console.error(error));
          // A check that made way for a deletion begins again, unless it was the project that went.
          if (isGoing()) state.next = null;
          else if (signal.aborted) state.next ??= checked;
        };
        await this.parts.clones.use(checked.location, this.stop.signal, check);
      }
      this.running.delete(project.id);
    };
    this.running.set(project.id, state);
    state.finished = checkAll();
  }

  /** For a run, which would otherwise install a second workspace and do the same work beside the first. */
  async finished({ id }: Project, onWait?: Waiter["onWait"], signal?: AbortSignal): Promise<void> {
    const state = this.running.get(id);
    if (!state) return;
    await onWait?.({ for: "base_check" });
    await unlessAborted(state.finished, signal);
    await onWait?.(null);
  }

  /** For a run that has checked the project's usual target. */
  found(project: Project, commit: string, baseline: Baseline): void {
    const { latest } = this.status(project);
    const { setUp, coverage } = latest?.report ? latest : { setUp: [], coverage: null };
    this.note(project, { commit, report: reportOn(baseline), setUp, coverage, failure: null });
  }

  async close(): Promise<void> {
    this.stop.abort();
    await Promise.all([...this.running.values()].map(({ finished }) => finished));
  }

  private async check(
    project: Project,
    tell: (news: Partial<BaseCheckProgress>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    tell({ ...READING, wait: null });
    const stages = new StageLog(tell);
    const onProgress = (text: string): void => tell({ text });
    const { clones, pool, gate } = this.parts;
    let workspace: Workspace | null = null;
    let base: string | null = null;
    try {
      const clone = await clones.open(project.location);
      workspace = await pool.acquire(clone, { holder: { projectId: project.id }, onWait: (wait) => tell({ wait }) });
      base = await clone.fetchTip(project.target, signal);
      const profile = await resolveProfile(clone, base, project.settings.profile);
      const snapshot = { base, tree: base, dependencies: base, profile };
      const context = { workspace, snapshot, signal, onProgress, stages };
      await forgetBaseline(context);
      workspace.installation.builds.askForRetry();

      onProgress("Installing the packages");
      await workspace.load(snapshot, signal, stages);
      const setUp = stages.ended;
      const { baseline } = await gate.knowBase(context);
      const report = reportOn(baseline);
      stages.end(...report.rows);
      onProgress("Working out what the checks cover");
      const { coverageOf } = await import("../gate/coverage");
      const coverage = await coverageOf(context, baseline);
      this.note(project, { commit: base, report, setUp, coverage, failure: null });
    } catch (error) {
      if (signal.aborted) return;
      this.note(project, {
        commit: base,
        report: null,
        setUp: stages.ended,
        coverage: null,
        failure: messageOf(error),
      });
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
