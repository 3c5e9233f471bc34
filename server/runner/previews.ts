import { randomBytes } from "node:crypto";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { messageOf, refuse, UserFacingError } from "../core/base/errors";
import { listSome } from "../core/base/text";
import { NO_PREVIEW, PREVIEW_IDLE_MINUTES, type PreviewStatus } from "../core/model/preview";
import { isUnderReview } from "../core/run/errands";
import type { RunState } from "../core/run/state";
import { AppLog } from "../preview/app-log";
import type { Clone } from "../repository/clone";
import type { FolderUse } from "../repository/folder-users";
import { resolveProfile } from "../repository/profile/resolve";
import { unlessNoLog } from "../store/damage";
import { getProject, type Project } from "../store/projects";
import type { App } from "./app";
import { requireConsent, snapshotOfRun } from "./errands/errand";

/** On one machine. A development server easily holds a gigabyte. */
const MOST_PREVIEWS = 3;
const LOOK_EVERY_MS = 500;
const IDLE = `It was stopped after ${PREVIEW_IDLE_MINUTES} minutes without a request.`;
const CLEARED_OUT = "It was stopped so that the project's files could be cleared out.";
/** Cookies ignore ports, so a page could send the browser to its own server at the dashboard's host name. */
const SHARED_LOOPBACK =
  "A preview needs Linux. On a Mac its server would listen beside the dashboard, where your browser could be made to send it your sign-in.";

/** The previews of runs, wherever they run. */
export interface PreviewService {
  status(runId: string): Promise<PreviewStatus>;
  /** Does nothing if it is starting or running. It doesn't wait for the application. */
  start(runId: string): Promise<PreviewStatus>;
  stop(runId: string): Promise<PreviewStatus>;
  log(runId: string): Promise<string>;
  /** A new connection to the application. It fails, at once or later, unless that runs under this label. */
  connect(runId: string, label: string): Promise<Duplex>;
}

interface Preview {
  /** The checkpoint whose change it shows. It goes when that does. */
  checkpointId: string;
  status: PreviewStatus;
  log: AppLog;
  socket: string | null;
  usedAt: number;
  stop: AbortController;
  /** Null once it has ended, and its workspace is free. */
  working: Promise<void> | null;
}

/** By the project's present settings and the run's base. So the change has no say in it, and a correction holds at once. */
export async function previewCommand(clone: Clone, { setup }: RunState, project: Project): Promise<string | undefined> {
  if (!setup) return undefined;
  await clone.fetch(setup.base);
  return (await resolveProfile(clone, setup.base, project.settings.profile)).preview;
}

/** Runs the previews of this process. */
export class Previews implements PreviewService {
  private readonly byRun = new Map<string, Preview>();
  private closed = false;

  constructor(private readonly app: App) {
    const lookAtAll = (): void => [...this.byRun.keys()].forEach((runId) => this.lookAt(runId));
    app.store.log.signals
      .on("appended", ({ runId }) => this.lookAt(runId))
      .on("deleted", lookAtAll)
      .on("reset", lookAtAll);
  }

  status(runId: string): Promise<PreviewStatus> {
    return Promise.resolve(this.byRun.get(runId)?.status ?? NO_PREVIEW);
  }

  log(runId: string): Promise<string> {
    return Promise.resolve(this.byRun.get(runId)?.log.toString() ?? "");
  }

  async start(runId: string): Promise<PreviewStatus> {
    const run = await this.app.store.log.state(runId);
    if (!run.checkpoint || !isUnderReview(run)) refuse("A preview is for a change that waits for its review.");
    if (process.platform === "darwin") refuse(SHARED_LOOPBACK);
    const project = await getProject(this.app.store.database, run.projectId);
    requireConsent(this.app, project, run);
    for (let known; (known = this.byRun.get(runId))?.working; await known.working)
      if (!known.stop.signal.aborted && known.checkpointId === run.checkpoint.id) return known.status;

    if (this.closed) refuse("Holdpoint is stopping.");
    const others = [...this.byRun].flatMap(([id, { working }]) => (working ? id : []));
    if (others.length >= MOST_PREVIEWS)
      refuse(`A machine runs ${MOST_PREVIEWS} previews at most. Stop that of one of these runs: ${listSome(others)}.`);
    const preview: Preview = {
      checkpointId: run.checkpoint.id,
      status: { state: "starting", progress: "Checking out the change" },
      log: new AppLog(),
      socket: null,
      usedAt: this.app.clock.now(),
      stop: new AbortController(),
      working: null,
    };
    this.byRun.set(runId, preview);
    preview.working = this.work(preview, run, project);
    // The review may have ended while the project was read.
    this.lookAt(runId);
    return preview.status;
  }

  async stop(runId: string): Promise<PreviewStatus> {
    const preview = this.byRun.get(runId);
    preview?.stop.abort(null);
    await preview?.working;
    return this.status(runId);
  }

  connect(runId: string, label: string): Promise<Duplex> {
    const preview = this.byRun.get(runId);
    if (!preview?.socket || preview.status.state !== "running" || preview.status.label !== label)
      return Promise.reject(new UserFacingError("not_found", "The preview is not running."));
    preview.usedAt = this.app.clock.now();
    return Promise.resolve(connect({ path: preview.socket, allowHalfOpen: true }));
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.byRun.keys()].map((runId) => this.stop(runId)));
  }

  /** Ends a run's preview, and forgets it, unless its change is still the one under review. */
  private lookAt(runId: string): void {
    const preview = this.byRun.get(runId);
    if (!preview) return;
    const look = async (): Promise<void> => {
      const run = await this.app.store.log.state(runId).catch(unlessNoLog);
      if (run?.checkpoint?.id === preview.checkpointId) return;
      preview.stop.abort(null);
      await preview.working;
      if (this.byRun.get(runId) === preview) this.byRun.delete(runId);
    };
    // If the database is away, its return brings another look.
    look().catch(() => undefined);
  }

  private async work(preview: Preview, run: RunState, project: Project): Promise<void> {
    const { signal } = preview.stop;
    let problem = "The application ended by itself. Its log may say why.";
    try {
      await this.app.clones.use(project.location, signal, (use) => this.serve(preview, run, project, use));
    } catch (error) {
      if (!signal.aborted && !(error instanceof UserFacingError)) console.error(error);
      problem = messageOf(error);
    }
    const why = typeof signal.reason === "string" ? signal.reason : null;
    const hasLog = preview.log.toString() !== "";
    preview.status = signal.aborted ? { state: "off", why, hasLog } : { state: "failed", problem };
    preview.working = null;
  }

  private async serve(preview: Preview, run: RunState, project: Project, use: FolderUse): Promise<void> {
    const { clones, pool, clock } = this.app;
    const { signal } = preview.stop;
    const watch = setInterval(() => {
      if (use.isWanted()) preview.stop.abort(CLEARED_OUT);
      if (preview.socket && clock.now() - preview.usedAt > PREVIEW_IDLE_MINUTES * 60_000) preview.stop.abort(IDLE);
    }, LOOK_EVERY_MS);
    try {
      // This is loaded late because it imports the gate.
      const { startApp } = await import("../preview/running-app");
      const clone = await clones.open(project.location);
      const gated = await snapshotOfRun(this.app, clone, run);
      const snapshot = { ...gated, profile: { ...gated.profile, preview: await previewCommand(clone, run, project) } };
      signal.throwIfAborted();
      const workspace = await pool.acquireSpare(clone);
      try {
        const onProgress = (progress: string): void => {
          preview.status = { state: "starting", progress };
        };
        const onOutput = (text: string): void => preview.log.add(text);
        const { socket, port, warnings, ended } = await startApp(
          { workspace, snapshot, signal, onProgress },
          { onOutput },
        );
        preview.socket = socket;
        preview.usedAt = clock.now();
        preview.status = { state: "running", label: `p${randomBytes(16).toString("hex")}`, port, warnings };
        await ended;
      } finally {
        preview.socket = null;
        pool.release(workspace);
      }
    } finally {
      clearInterval(watch);
    }
  }
}
