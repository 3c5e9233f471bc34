import { randomUUID } from "node:crypto";
import { pipeline } from "node:stream/promises";
import type { NewQuestion, NewTask } from "../commands/start";
import { variable, type Environment } from "../config/environment";
import { UserFacingError } from "../core/base/errors";
import { parseCheckpointId, type Answer, type Checkpoint } from "../core/model/checkpoint";
import { requiredConfirmations } from "../core/model/confirmations";
import { describeLanding, landingBranch } from "../core/model/landing-branch";
import type { Done, Limits } from "../core/model/task";
import { isRunnable } from "../core/run/state";
import { summaryOf, type RunView } from "../core/views/view";
import { WAITING_FOR_WORKER } from "../core/views/waiting";
import { locateProject } from "../repository/remote-url";
import { printable, printableJson } from "./check/printable";
import { Progress } from "./check/progress";
import { Connection } from "./connection";
import { EXIT, exitCodeFor } from "./exit-codes";
import { painter, wantsColor } from "./paint";
import { formatRun, progressLines } from "./print-run";
import { projectOf, targetOf } from "./project-of";
import { askAtCheckpoint, isInteractive } from "./prompt";
import { readAttachments } from "./read-attachments";
import { sayWait } from "./say-wait";
import { sendReview, type ReviewRequest } from "./send-review";
import { stopSignal } from "./stop-signal";

/** What a person may say along with an answer, or with resuming. */
interface Said {
  note?: string;
  done?: Done;
  attach?: string[];
}

interface Place {
  projectId: string;
  location?: string;
  target?: string;
}

function announce(view: RunView, location: string | undefined, yes = false): void {
  const landing = describeLanding(landingBranch(view), view.delivery).replace(/^./, (letter) => letter.toLowerCase());
  console.error(`Run ${view.id} will ${landing}${location ? ` (${location})` : ""}`);
  if (view.task.agent) console.error(`Its agent is ${view.task.agent}.`);
  if (yes && !view.task.yes) console.error("This project's policy doesn't allow --yes, so the run will ask.");
}

/** The commands about runs. Each returns its exit code. */
export class RunCommands {
  private readonly connection: Connection;
  private commandKey = randomUUID();
  private stopped: AbortSignal | undefined;

  constructor(
    private readonly env: Environment,
    private readonly json: boolean,
  ) {
    this.connection = new Connection(env);
  }

  async run(
    repo: string | undefined,
    task: Omit<NewTask, "projectId" | "routes" | "attachments">,
    attach: string[],
  ): Promise<number> {
    const attachments = await readAttachments(attach);
    const earlier = task.follow === undefined ? null : await this.view(task.follow);
    const here: Place = earlier && repo === undefined ? { projectId: earlier.projectId } : await this.placeOf(repo);
    // A follow-up goes where the earlier run went, whatever is checked out.
    const target = task.target ?? (earlier ? undefined : here.target);
    const model = task.model ?? variable(this.env, "HOLDPOINT_MODEL") ?? null;
    const request = { ...task, projectId: here.projectId, target, model, attachments, commandKey: this.commandKey };
    const view = await this.connection.request((api) => api.runs.create.mutate(request));
    announce(view, here.location, task.yes);
    for (const line of view.issue ? [`It is for ${view.issue.url}`, ...(view.issue.notes ?? [])] : [])
      console.error(printable(line));
    if (view.task.yes && !task.done)
      console.error("You have not said what counts as done, so the run will ask before it merges.");
    return this.follow(view);
  }

  async review(repo: string, request: Omit<ReviewRequest, "commandKey">): Promise<number> {
    const location = await locateProject(repo);
    const view = await sendReview(this.connection, location, { ...request, commandKey: this.commandKey });
    // A new run has only the event that created it.
    if (view.seq > 1) console.error(`Run ${view.id} has this work under review already.`);
    else announce(view, location, request.yes);
    if (view.seq === 1 && view.review?.earlier) console.error(`It goes on from run ${view.review.earlier.latest}.`);
    return this.follow(view);
  }

  async askAbout(
    repo: string | undefined,
    asked: Omit<NewQuestion, "projectId" | "attachments">,
    attach: string[],
  ): Promise<number> {
    const attachments = await readAttachments(attach);
    const { projectId, target } =
      asked.runId === undefined ? await this.placeOf(repo) : { projectId: undefined, target: undefined };
    const model = asked.model ?? (asked.runId ? null : (variable(this.env, "HOLDPOINT_MODEL") ?? null));
    const request = { ...asked, projectId, target, model, attachments, commandKey: this.commandKey };
    return this.follow(await this.connection.request((api) => api.runs.ask.mutate(request)));
  }

  async answer(
    checkpointId: string,
    decision: Answer["decision"],
    { note, acknowledge, done, attach = [] }: Said & { acknowledge?: boolean },
  ): Promise<number> {
    const attachments = await readAttachments(attach);
    const runId = parseCheckpointId(checkpointId)?.runId;
    const view = acknowledge && runId ? await this.view(runId) : null;
    const confirmed = view?.verdict ? Object.values(requiredConfirmations(view.verdict, view.files)).flat() : [];
    const request = { checkpointId, decision, note, confirmed, done, attachments, commandKey: this.commandKey };
    return this.follow(await this.connection.request((api) => api.runs.answer.mutate(request)));
  }

  async resume(
    runId: string,
    {
      note,
      done,
      attach = [],
      model,
      asBranch,
      acceptBase,
    }: Said & { model?: string; asBranch?: boolean; acceptBase?: boolean },
    limits: Partial<Limits>,
  ): Promise<number> {
    const attachments = await readAttachments(attach);
    const view = await this.view(runId);
    if (acceptBase)
      await this.connection.request((api) =>
        api.projects.acceptBase.mutate({ projectId: view.projectId, accepted: true }),
      );
    // A run that Ctrl-C interrupted is not blocked: it only needs a process to work on it.
    if (
      isRunnable(view.status) &&
      [note, done, attach[0], model, asBranch, ...Object.values(limits)].every((given) => given === undefined)
    )
      return this.follow(view);
    return this.follow(
      await this.connection.request((api) =>
        api.runs.resume.mutate({
          runId,
          note,
          done,
          attachments,
          model,
          asBranch,
          limits,
          commandKey: this.commandKey,
        }),
      ),
    );
  }

  async undo(runId: string): Promise<number> {
    const view = await this.connection.request((api) => api.runs.undo.mutate({ runId, commandKey: this.commandKey }));
    console.error(`Run ${view.id} will undo run ${runId} on ${view.task.target}`);
    return this.follow(view);
  }

  async cancel(runId: string): Promise<number> {
    this.print(await this.connection.request((api) => api.runs.cancel.mutate({ runId, commandKey: this.commandKey })));
    return EXIT.success;
  }

  async show(runId: string): Promise<number> {
    let view = await this.connection.request((api) => api.data.examine.query({ runId }));
    // With no server, nobody else follows it.
    if (view.pullRequest?.state === "open" && !view.damage)
      view = await this.connection.request((api) => api.pulls.refresh.mutate({ runId }));
    this.print(view);
    // If this process has the data folder, no server is running, and so there is no line to wait in.
    if (view.waits && !this.connection.isOwner) console.error(`\n${printable(await sayWait(this.connection, view))}`);
    const isWaiting = view.checkpoint?.kind === "merge";
    const why = isWaiting && (await this.connection.request((api) => api.runs.whyOutdated.query({ runId: view.id })));
    if (why) console.error(`\n${printable(why)} If you approve, the change is checked again before it lands.`);
    const isBranch = isWaiting && view.kind === "review";
    const news = isBranch && (await this.connection.request((api) => api.changes.branchNews.query({ runId: view.id })));
    if (news) console.error(`\n${printable(news)}`);
    return EXIT.success;
  }

  async diff(runId: string): Promise<number> {
    const patch = Buffer.from(await this.connection.request((api) => api.changes.patch.query({ runId })), "base64");
    // A terminal would obey control characters in the agent's files. A pipe gets the exact bytes, for `git apply`.
    const forReading = (line: string): string => line.split("\t").map(printable).join("\t");
    process.stdout.write(process.stdout.isTTY ? patch.toString().split(/\r?\n/).map(forReading).join("\n") : patch);
    return EXIT.success;
  }

  async export(runId: string): Promise<number> {
    const { id, damage } = await this.connection.request((api) => api.data.examine.query({ runId }));
    if (damage) throw new UserFacingError("environment", damage.message);
    await pipeline(await this.connection.download(`/api/runs/${id}.jsonl`), process.stdout, { end: false });
    return EXIT.success;
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async placeOf(repo = "."): Promise<Place> {
    const path = await locateProject(repo);
    const { id, location } = await projectOf(this.connection, path);
    return { projectId: id, location, target: await targetOf(path) };
  }

  private view(runId: string): Promise<RunView> {
    return this.connection.request((api) => api.runs.get.query({ runId }));
  }

  /** Shows progress until the run ends or needs a person, and asks one who is there. */
  private async follow(from: RunView): Promise<number> {
    const signal = (this.stopped ??= stopSignal());
    const progress = new Progress(process.stderr, variable(this.env, "TERM"));
    const paint = painter(wantsColor(process.stderr, this.env));
    let view = from;
    let since = Date.now();
    const showActivity = (): void => {
      const seconds = Math.floor((Date.now() - since) / 1000);
      progress.status(`${view.phase} · ${view.activity ?? WAITING_FOR_WORKER}${seconds > 1 ? ` · ${seconds} s` : ""}`);
    };
    // A wait that lasts gets a line that stays, so that a log shows it too, and a new one whenever the line moves.
    let told = "";
    const tellWait = async (): Promise<void> => {
      const asked = view;
      const wait = asked.waits && Date.now() - since >= 1000 ? await sayWait(this.connection, asked, signal) : "";
      // With nobody left ahead, the wait is about to end.
      if (!told.startsWith(wait) && asked === view) progress.say(wait);
      if (wait || !view.waits) told = wait;
    };
    let telling: Promise<unknown> | null = null;
    const ticking = setInterval(() => {
      showActivity();
      // Following the run reports a server that is lost.
      telling ??= tellWait()
        .catch(() => undefined)
        .then(() => (telling = null));
    }, 1000);
    try {
      while (isRunnable(view.status)) {
        showActivity();
        const cursor = { runId: view.id, after: view.seq };
        const news = await this.connection.request((api) => api.runs.follow.mutate(cursor, { signal }));
        for (const line of news.events.flatMap((event) => progressLines(event, paint))) progress.print(line);
        if (news.events.length > 0) since = Date.now();
        view = news.view;
      }
    } catch (error) {
      progress.clear();
      if (!signal.aborted) throw error;
      const fate = this.connection.isOwner ? "is paused. To go on" : "goes on in the server. To watch it";
      console.error(`\nRun ${view.id} ${fate}: holdpoint resume ${view.id}`);
      if (this.json) this.print(view);
      return EXIT.interrupted;
    } finally {
      clearInterval(ticking);
      await Promise.resolve(telling);
    }
    progress.clear();
    if (!this.json) console.error();
    this.print(view);
    return view.checkpoint && !this.json && isInteractive(this.env)
      ? this.ask(view, view.checkpoint, signal)
      : exitCodeFor(view.status);
  }

  private async ask(view: RunView, checkpoint: Checkpoint, signal: AbortSignal): Promise<number> {
    // A person may take hours, or start the dashboard to look, and that needs the data folder.
    await this.connection.close();
    const showDiff = (): Promise<number> => this.diff(view.id).finally(() => this.connection.close());
    const typed = await askAtCheckpoint(view, checkpoint, { showDiff, signal });
    if (!typed) return EXIT.waiting;
    this.commandKey = randomUUID();
    return this.answer(checkpoint.id, typed.decision, typed);
  }

  private print(view: RunView): void {
    const color = wantsColor(process.stdout, this.env);
    console.log(this.json ? printableJson(summaryOf(view)) : formatRun(view, { color }));
  }
}
