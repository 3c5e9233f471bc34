import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { filetypemime } from "magic-bytes.js";
import type { z } from "zod";
import { UserFacingError } from "../../core/base/errors";
import { firstLine } from "../../core/base/text";
import type { Command } from "../../sandbox/command";
import type { Sandbox, SandboxProcess } from "../../sandbox/sandbox";
import { servicesProgram } from "../../services/launch";
import { afterAwake } from "../../system/awake-clock";
import { BROWSER_FILES, type StandIn } from "../../workspace/browsers/on-machine";
import { Differences, MOST, VisitReply, type CameraRequest, type VisitRequest } from "./protocol";

/** Longer than all of the program's own limits together. */
const REPLY_MINUTES = 5;
const MOST_REPLY_CHARACTERS = 2 * MOST.pictureBytes;

export interface Visit extends Omit<VisitReply, "picture"> {
  picture: (Omit<NonNullable<VisitReply["picture"]>, "base64"> & { bytes: Buffer }) | null;
}

export class CameraFailed extends UserFacingError {
  constructor(why: string) {
    super("environment", `The browser that takes the pictures failed: ${why}`);
  }
}

/** Chromium in a sandbox of its own, which sees none of the app's files and can reach nothing but its port. */
export class Camera {
  private readonly process: SandboxProcess;
  private readonly closed: Promise<void>;
  private waiting: { resolve: (line: string) => void; reject: (error: Error) => void } | null = null;
  private fault: CameraFailed | null = null;

  constructor(sandbox: Sandbox, chromium: StandIn, gateway: NonNullable<Command["gateway"]>) {
    const { argv, mounts } = servicesProgram();
    const folder = dirname(argv[1]);
    this.process = sandbox.spawn({
      argv: [argv[0], join(folder, "camera.mjs"), chromium.program, `http://localhost:${gateway.port}`],
      cwd: folder,
      mounts: [...mounts, ...[...BROWSER_FILES, chromium.path].map((path) => ({ kind: "read" as const, path }))],
      gateway,
    });
    const { child } = this.process;
    let [line, said] = ["", ""];
    child.stderr.setEncoding("utf8").on("data", (text: string) => (said = (said + text).slice(0, 10_000)));
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      line += text;
      if (line.length > MOST_REPLY_CHARACTERS) this.giveUp("its reply was too large.");
      else if (text.endsWith("\n")) this.waiting?.resolve(line);
      else return;
      line = "";
    });
    this.closed = new Promise((resolve) => {
      const end = (why: string): void => {
        this.giveUp(why);
        resolve();
      };
      child.once("error", ({ message }) => end(message)).once("close", () => end(lastWords(said)));
    });
  }

  /** A page that fails to load is a reply like any other. This throws only if the camera itself fails. */
  async visit(request: Omit<VisitRequest, "job">): Promise<Visit> {
    const { picture, ...reply } = await this.ask({ job: "visit", ...request }, VisitReply);
    if (!picture) return { ...reply, picture };
    const { base64, ...size } = picture;
    const bytes = Buffer.from(base64, "base64");
    if (!filetypemime(bytes).includes(`image/${request.picture?.type}`)) throw this.giveUp("it gave no image.");
    return { ...reply, picture: { ...size, bytes } };
  }

  async compare(before: Buffer, after: Buffer): Promise<Differences> {
    if (before.equals(after)) return { before: [], after: [] };
    return this.ask(
      { job: "compare", before: before.toString("base64"), after: after.toString("base64") },
      Differences,
    );
  }

  close(): Promise<void> {
    this.giveUp("it was stopped.");
    return this.closed;
  }

  private async ask<Reply>(request: CameraRequest, schema: z.ZodType<Reply>): Promise<Reply> {
    if (this.fault) throw this.fault;
    const cancelTimer = afterAwake(REPLY_MINUTES * 60_000, () =>
      this.giveUp(`it gave no answer within ${REPLY_MINUTES} minutes.`),
    );
    const line = await new Promise<string>((resolve, reject) => {
      this.waiting = { resolve, reject };
      this.process.child.stdin.write(`${JSON.stringify(request)}\n`);
    }).finally(cancelTimer);
    try {
      return schema.parse(JSON.parse(line));
    } catch {
      throw this.giveUp("its reply made no sense.");
    }
  }

  private giveUp(why: string): CameraFailed {
    this.fault ??= new CameraFailed(why);
    this.waiting?.reject(this.fault);
    this.process.kill();
    return this.fault;
  }
}

function lastWords(said: string): string {
  const text = stripVTControlCharacters(said);
  return (
    firstLine(/\[err\] (.+)/.exec(text)?.[1] ?? /^[\w.]*(?:Error|launch): (.+)/m.exec(text)?.[1] ?? text, 300) ||
    "it ended."
  );
}
