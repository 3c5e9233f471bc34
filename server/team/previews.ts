import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf, UserFacingError } from "../core/base/errors";
import { NO_PREVIEW, PreviewStatus } from "../core/model/preview";
import type { PreviewService } from "../runner/previews";
import { Lines } from "../store/postgres/lines";
import type { Team } from "../store/postgres/team";

const NO_WORKER = 'A preview runs on a worker, and there is none: start "holdpoint worker".';
const NO_ANSWER = "The worker that runs this preview doesn't answer: try again in a moment.";

/** A line to a worker is named "connect RUN LABEL", or with one of these and a run. These are answered in JSON. */
const Verb = z.enum(["status", "start", "stop", "log"]);
const Reply = z.union([z.object({ refusal: z.string() }), z.object({ value: z.unknown() })]);

/** For a web process, which runs no code of a repository: a worker runs each preview, and this reaches it. */
export class SharedPreviews implements PreviewService {
  private readonly lines: Lines;

  constructor(private readonly team: Team) {
    this.lines = new Lines(team);
  }

  async status(runId: string): Promise<PreviewStatus> {
    return PreviewStatus.parse((await this.ask("status", runId)) ?? NO_PREVIEW);
  }

  async start(runId: string): Promise<PreviewStatus> {
    const status = await this.ask("start", runId);
    if (!status) throw new UserFacingError("environment", NO_WORKER);
    return PreviewStatus.parse(status);
  }

  async stop(runId: string): Promise<PreviewStatus> {
    return PreviewStatus.parse((await this.ask("stop", runId)) ?? NO_PREVIEW);
  }

  async log(runId: string): Promise<string> {
    return z.string().parse((await this.ask("log", runId)) ?? "");
  }

  async connect(runId: string, label: string): Promise<Duplex> {
    const workerId = await this.workerFor(runId);
    if (!workerId) throw new UserFacingError("environment", NO_WORKER);
    return this.lines.open(workerId, `connect ${runId} ${label}`);
  }

  close(): Promise<void> {
    return this.lines.close();
  }

  /** Null if there is no worker. */
  private async ask(verb: z.infer<typeof Verb>, runId: string): Promise<unknown> {
    const workerId = await this.workerFor(runId);
    if (!workerId) return null;
    const line = this.lines.open(workerId, `${verb} ${runId}`).end();
    const reply = Reply.parse(await json(line).catch(() => ({ refusal: NO_ANSWER })));
    if ("refusal" in reply) throw new UserFacingError("environment", reply.refusal);
    return reply.value;
  }

  /**
   * The worker that gated the change has its commits and packages at hand. If that is gone, the oldest one stands in. So
   * every web process comes to the same worker, with nothing stored.
   */
  private async workerFor(runId: string): Promise<string | undefined> {
    const { log, database } = this.team;
    const [run, workers] = await Promise.all([
      log.state(runId),
      database.worker.findMany({ select: { id: true }, orderBy: [{ startedAt: "asc" }, { id: "asc" }] }),
    ]);
    return (workers.find(({ id }) => id === run.worker?.workerId) ?? workers[0])?.id;
  }
}

/** For a worker: lets web processes reach its previews. */
export function sharePreviews(team: Team, previews: PreviewService): Lines {
  async function answer(name: string, line: Duplex): Promise<void> {
    const [verb, runId = "", label = ""] = name.split(" ");
    if (verb === "connect") return joinStreams(line, await previews.connect(runId, label));
    const reply = await previews[Verb.parse(verb)](runId).then(
      (value) => ({ value }),
      (error: unknown) => ({ refusal: messageOf(error) }),
    );
    line.resume().end(JSON.stringify(reply));
  }
  return new Lines(team, (name, line) => void answer(name, line).catch(() => line.destroy()));
}

/** Passes on what each sends to the other, until either fails or both have ended. */
function joinStreams(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.once("close", () => from.readableEnded || to.destroy());
  }
}
