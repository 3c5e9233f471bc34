import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { commandIn } from "../../../agents/acp/calls";
import { AgentConnection, type Conversation } from "../../../agents/acp/connection";
import type { AgentDescription, Launch } from "../../../agents/acp/description";
import { launchAgent } from "../../../agents/acp/launch";
import { AGENT_ROOT } from "../../../agents/acp/paths";
import { serveTools } from "../../../agents/acp/tool-server";
import { Transcript } from "../../../agents/acp/transcript";
import { openGateway } from "../../../agents/gateway/gateway";
import { duration } from "../../../core/base/duration";
import { messageOf } from "../../../core/base/errors";
import { keepEnds } from "../../../core/base/text";
import { timeLeftMs } from "../../../core/run/budget";
import type { RunEvent } from "../../../core/run/events";
import type { AcpRun } from "../../../core/run/state";
import type { SandboxProcess } from "../../../sandbox/sandbox";
import { filesOfServices } from "../../../services/with-services";
import { atMost } from "../../../system/at-most";
import { afterAwake } from "../../../system/awake-clock";
import { FileError } from "../../../workspace/files";
import type { Workspace } from "../../../workspace/workspace";
import type { Session } from "../../session";
import { unapprovedPackages } from "../dependencies";
import { MOST_TIMER_MS, type Model } from "../model";
import { LiveChange } from "./live-change";
import { TurnMeter } from "./meter";
import { OwnTools } from "./own-tools";
import { mayRun } from "./permission";
import { tell } from "./tell";
import { TurnLog, type Ending } from "./turn-log";

/** How long an agent may take no step: while a call of its own is open, and while it waits for nothing. */
export const PATIENCE = { busyMs: 12 * 60_000, idleMs: 3 * 60_000 };
export type Patience = typeof PATIENCE;

/** How long a request may go on after the turn's end, so that its cost is known, and how long a cancel may take. */
const LAST_REQUEST_MS = 15_000;
const CANCEL_MS = 5000;

/** Between two requests. The run's limits bound the requests, and so this bounds the log. */
const MOST_UNPAID_EVENTS = 1000;

const STOP_REASONS: Record<string, string> = {
  max_tokens: "stopped at the model's output limit",
  max_turn_requests: "stopped at its own limit on requests",
  refusal: "refused to go on",
  cancelled: "cancelled its own turn",
};

interface Setting {
  agent: AgentDescription;
  installed: string | null;
  own: string;
  model: Model;
  patience: Patience;
}

/**
 * One turn is one process and one prompt. So a red gate, a note, a checkpoint and a crash all go on in the same way: from
 * the agent's saved conversation, in a workspace that holds what the log says.
 */
export async function takeTurn(session: Session, run: AcpRun, setting: Setting): Promise<void> {
  const { signal, announce: onProgress } = session;
  const workspace = await session.workspaceFor(run);
  const snapshot = await session.snapshot(run);
  if (snapshot.profile.prepare.length > 0) await session.app.gate.generate({ workspace, snapshot, signal, onProgress });
  // Whatever the agent leaves behind is gone by the next load.
  await session.borrow();

  const turn = new Turn(session, run, workspace, setting);
  const { agent, installed, own, model } = setting;
  const { connection, contextTokens } = model;
  const tools = await serveTools(own, turn.tools.list(run));
  try {
    const gateway = await openGateway(connection, turn.meter);
    try {
      const { provider, id, effort } = connection;
      const tmp = session.app.pool.scratch.of(run.id).folder;
      const place = { workspace, snapshot, signal, installed, own, tmp, gateway, tools: tools.server };
      const started = await launchAgent(agent, { ...place, model: { provider, id, effort, contextTokens } });
      await turn.play(started, { cwd: AGENT_ROOT, mcpServers: [tools.server] });
    } finally {
      await gateway.close();
    }
  } finally {
    tools.close();
    await turn.close();
  }
  await turn.record();
}

class Turn {
  readonly meter: TurnMeter;
  readonly tools: OwnTools;
  private readonly log: TurnLog;
  private readonly change: LiveChange;
  private readonly transcript: Transcript;
  /** False while the agent goes over its saved conversation, which some still do after they have said that it is loaded. */
  private isNews = false;
  private unpaidEvents = 0;
  private lastOutput = "";
  private markStopped = (): void => undefined;
  private cancelWatch = (): void => undefined;

  constructor(
    private readonly session: Session,
    private readonly run: AcpRun,
    workspace: Workspace,
    private readonly setting: Setting,
  ) {
    const log = (this.log = new TurnLog(session, () => this.watch()));
    this.change = new LiveChange(
      log,
      run.phase === "plan" ? null : workspace,
      run.setup ? filesOfServices(run.setup.profile) : [],
    );
    this.tools = new OwnTools(log, this.change);
    this.transcript = new Transcript({
      onEvents: (events) => {
        if (++this.unpaidEvents <= MOST_UNPAID_EVENTS) log.add(events);
        else log.end({ kind: "broken", what: "kept reporting steps without asking the model" });
      },
      onText: session.announce,
      onWrite: () => this.change.readSoon(),
    });
    this.meter = new TurnMeter(log, setting.agent, setting.model.connection, {
      hasStopped: new Promise<void>((resolve) => (this.markStopped = resolve)),
      onRequest: () => {
        this.isNews = true;
        this.unpaidEvents = 0;
      },
    });
  }

  /** Returns once the agent's process is gone. */
  async play(
    { process, launch }: { process: SandboxProcess; launch: Launch },
    place: Parameters<AgentConnection["open"]>[1],
  ): Promise<void> {
    const { log, session, transcript } = this;
    const connection = new AgentConnection(process, {
      onUpdate: (update) => {
        // The end of a call may come after the request that ends the turn. What is said then is only about the cancel.
        const isWanted = log.ending?.kind !== "paused" || update.sessionUpdate === "tool_call_update";
        if (this.isNews && isWanted) transcript.hear(update);
      },
      mayCall: async (asked) => {
        const may = await this.mayCall(transcript.follow({ ...asked, status: "pending" }));
        if (may === null) transcript.forget(asked.toolCallId);
        return may;
      },
      onBroken: (what) => log.end({ kind: "broken", what }),
    });
    const onAbort = (): void => log.fail(session.signal.reason);
    session.signal.addEventListener("abort", onAbort);
    if (session.signal.aborted) onAbort();
    const timeLeft = Math.min(
      MOST_TIMER_MS,
      timeLeftMs(await log.latest().catch(() => this.run), session.app.clock.now()),
    );
    const cancelLimit = afterAwake(timeLeft, () => log.end({ kind: "paused", abrupt: true }));
    this.watch();

    let conversation: Conversation | undefined;
    const converse = async (): Promise<void> => {
      const { name } = this.setting.model.connection;
      // A conversation holds reasoning that is signed for its model.
      const saved = this.run.agent.model === name ? this.run.agent.sessionId : null;
      conversation = await connection.open(saved, place, launch);
      const prompt = await tell(log, conversation, name).catch(log.fail);
      if (!prompt || log.ending) return;
      this.isNews = conversation.savedBy !== "load";
      const reason = await connection.prompt(conversation.sessionId, prompt);
      log.end(reason === "end_turn" ? { kind: "finished" } : { kind: "broken", what: STOP_REASONS[reason] ?? reason });
    };
    const talking = converse().catch(async (error: unknown) => {
      if (connection.isClosed) await atMost(CANCEL_MS, log.ended);
      log.end({ kind: "broken", what: `reported an error (${describeError(error)})` });
    });

    const ending = await log.ended;
    cancelLimit();
    const isUrgent = ending.kind === "thrown" || (ending.kind === "paused" && ending.abrupt === true);
    if (!isUrgent) await atMost(LAST_REQUEST_MS, this.meter.quiet);
    const cancels = ending.kind === "paused" && !isUrgent && !this.setting.agent.forgetsOnCancel;
    if (cancels && conversation)
      await atMost(CANCEL_MS, Promise.all([connection.cancel(conversation.sessionId), talking]));
    await connection.close({ abrupt: !cancels && ending.kind !== "finished" });
    this.markStopped();
    await talking;
    session.signal.removeEventListener("abort", onAbort);
    this.lastOutput = connection.lastOutput;
  }

  private async mayCall(call: ToolCallUpdate): Promise<boolean | null> {
    const command = commandIn(call);
    if (this.log.due) this.log.end({ kind: "paused" });
    if (this.log.ending) return null;
    try {
      return command === null || (await mayRun(this.log, this.change, command));
    } catch (error) {
      if (error instanceof FileError) return false;
      this.log.fail(error);
      return null;
    }
  }

  async close(): Promise<void> {
    this.cancelWatch();
    this.transcript.close();
    await this.tools.close();
    await this.change.close();
  }

  /** Records the files, even at a shutdown or after a crash of the agent's, and then what the turn has come to. */
  async record(): Promise<void> {
    const { log, meter } = this;
    const ending = await log.ended;
    const { events, blobs, isRefused } = await this.change.readLast(await log.latest());
    // Some agents report an error as a finished turn, so their word counts only if their last request worked.
    const isFinished = ending.kind === "finished" && meter.hasAnswer && !meter.fault && !log.due && !isRefused;
    const stopped: RunEvent = {
      type: "agent.stopped",
      words: isFinished ? this.transcript.lastWords.trim() : null,
      lost: (ending.kind === "broken" && !meter.hasAnswer && !meter.fault) || undefined,
    };
    let run = await log.decide(() => [...events, stopped], blobs);
    for (const sequel of [log.due, (latest: AcpRun) => this.consequences(ending, latest)]) {
      const next = sequel && run.status === "working" ? await withAllPackages(this.session, run, sequel(run)) : [];
      if (next.length > 0) run = await log.decide(() => next);
    }
    if (ending.kind === "thrown") throw ending.error;
  }

  private consequences(ending: Ending, run: AcpRun): RunEvent[] {
    const { fault, hasAnswer } = this.meter;
    if (ending.kind === "thrown") return [];
    if (ending.kind === "paused") return ending.events?.(run) ?? [];
    // The provider's own words say more than the agent's, and `nextStep` knows whether to try again.
    if (fault) return fault.isLogged ? [] : [{ type: "run.blocked", reason: "provider", message: fault.message }];
    if (ending.kind === "finished" && hasAnswer) return [];
    const what = ending.kind === "broken" ? ending.what : "ended its turn without asking the model anything";
    const words = [keepEnds(this.transcript.lastWords.trim(), 1500), this.lastOutput].filter(Boolean).join("\n\n");
    const kept = run.change.files.length > 0 ? " Its work is kept, and resuming goes on from there." : "";
    const message = `${this.setting.agent.label} ${what}.${kept}${words && `\nIts last words:\n${words}`}`;
    return [{ type: "run.blocked", reason: "agent", message }];
  }

  /** Starts the wait for the agent's next step anew. Mere chatter is none. */
  private watch(silentMs = 0): void {
    const { busyMs, idleMs } = this.setting.patience;
    this.cancelWatch();
    if (this.log.ending) return;
    this.cancelWatch = afterAwake(idleMs, () => {
      const silent = silentMs + idleMs;
      // Holdpoint's checks and the gateway have limits of their own, and such a wait is not the agent's doing.
      if (this.tools.isBusy || this.meter.isAsking) return this.watch();
      if (this.transcript.hasOpenCall && silent < busyMs) return this.watch(silent);
      this.log.end({ kind: "broken", what: `did nothing for ${duration(silent)}, and was stopped` });
    });
  }
}

/**
 * The agent lived on after it asked for packages, and may have changed the manifests since. An approval installs whatever
 * those then say, so a person is asked about them first.
 */
async function withAllPackages(session: Session, run: AcpRun, events: RunEvent[]): Promise<RunEvent[]> {
  const [first] = events;
  if (first?.type !== "checkpoint.opened" || first.subject.kind !== "dependency") return events;
  const subject = await unapprovedPackages(session, run);
  if (subject) return [{ type: "checkpoint.opened", subject }];
  return first.subject.callId === null ? [] : events;
}

function describeError(error: unknown): string {
  const data: unknown = error instanceof Object && "data" in error ? error.data : undefined;
  return keepEnds([messageOf(error), data && JSON.stringify(data)].filter(Boolean).join(": "), 600);
}
