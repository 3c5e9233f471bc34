import { keepEnds } from "../../core/base/text";
import type { GateContext } from "../../gate/context";
import { freePort } from "../../sandbox/egress";
import type { StandIn } from "../../workspace/browsers/on-machine";
import { startApp, type RunningApp } from "../running-app";
import { Camera, type Visit } from "./camera";
import type { Differences, VisitRequest } from "./protocol";

/** One tree's application, and a camera that is pointed at it. The context's signal stops both. */
export class Studio {
  hasEnded = false;

  private constructor(
    readonly app: RunningApp,
    private readonly camera: Camera,
    private readonly signal: AbortSignal | undefined,
  ) {
    void app.ended.catch(() => undefined).then(() => (this.hasEnded = true));
    signal?.addEventListener("abort", this.closeCamera);
  }

  static async open(context: GateContext, chromium: StandIn): Promise<Studio> {
    const { sandbox } = context.workspace.machine;
    const app = await startApp(context);
    // An application may put its own address into a page, so the camera uses that one where it has a loopback of its own.
    const port = sandbox.problem === null && process.platform === "linux" ? app.port : await freePort();
    return new Studio(app, new Camera(sandbox, chromium, { socket: app.socket, port }), context.signal);
  }

  async visit(request: Omit<VisitRequest, "job">): Promise<Visit> {
    const visit = await this.unlessStopped(this.camera.visit(request));
    if (!visit.failure || !this.hasEnded) return visit;
    const lastLines = this.app.log().trimEnd().split("\n").slice(-12).join("\n");
    return { ...visit, failure: `The application has ended.\n${keepEnds(lastLines, 1500)}` };
  }

  compare(before: Buffer, after: Buffer): Promise<Differences> {
    return this.unlessStopped(this.camera.compare(before, after));
  }

  async close(): Promise<void> {
    this.signal?.removeEventListener("abort", this.closeCamera);
    await Promise.all([this.camera.close(), this.app.stop()]);
  }

  private readonly closeCamera = (): void => void this.camera.close();

  /** What the camera saw of an application that was being stopped says nothing of the change. */
  private unlessStopped<T>(work: Promise<T>): Promise<T> {
    return work.finally(() => this.signal?.throwIfAborted());
  }
}
