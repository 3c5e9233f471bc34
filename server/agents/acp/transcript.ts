import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { keepEnds } from "../../core/base/text";
import { PlanEntry } from "../../core/run/acp/events";
import type { RunEvent } from "../../core/run/events";
import { awakeNow } from "../../system/awake-clock";
import { describeCall, hasFailed, inputOf, MOST_OUTPUT, outputOf, todosIn } from "./calls";
import { isOwnTool } from "./tool-server";

const MOST_TEXT = 50_000;
const MOST_PLAN_ENTRIES = 100;
/** A call that is over sooner gets no event for its start. */
const SLOW_CALL_MS = 700;

/** Codex sends a command's output in pieces, beside the protocol. */
const Piece = z.object({ data: z.string() });
const Printed = z.object({ terminal_output: Piece, terminal_output_delta: Piece }).partial();

interface Followed {
  call: ToolCallUpdate;
  printed: string;
  began: number;
  timer: NodeJS.Timeout;
}

export interface Reader {
  onEvents(events: RunEvent[]): void;
  /** The reply so far. */
  onText(text: string): void;
  /** A call has ended that may have changed files. */
  onWrite(): void;
}

/** Turns the updates of one turn into events. */
export class Transcript {
  /** What it has said since its last call. */
  lastWords = "";
  private text = "";
  private thought = "";
  private readonly calls = new Map<string, Followed>();
  private readonly forgotten = new Set<string>();

  constructor(private readonly reader: Reader) {}

  get hasOpenCall(): boolean {
    return this.calls.size > 0;
  }

  hear(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type !== "text") return;
        this.lastWords = keepEnds(this.lastWords + update.content.text, MOST_TEXT);
        this.text = keepEnds(this.text + update.content.text, MOST_TEXT);
        return this.reader.onText(this.text);
      case "agent_thought_chunk":
        if (update.content.type === "text") this.thought = keepEnds(this.thought + update.content.text, MOST_TEXT);
        return;
      case "plan":
        return this.plan(update.entries);
      case "tool_call":
      case "tool_call_update":
        this.follow(update);
        return;
      default:
        // The rest is for an editor's own controls.
        return;
    }
  }

  /** Adds what an update or a request for permission says of a call, and gives all that is known of it. */
  follow(update: ToolCallUpdate): ToolCallUpdate {
    const id = update.toolCallId;
    const known = this.calls.get(id);
    const hasEnded = update.status === "completed" || update.status === "failed";
    // Some agents add to a call after its end.
    if (!known && (!update.title || this.forgotten.has(id))) return update;
    if (!known) {
      this.endMessage();
      this.lastWords = "";
    }
    // A finished call's title may be no more than the name of its result.
    const isKept = (name: string): boolean => Boolean(known) && hasEnded && name === "title";
    const given = Object.entries(update).filter(([name, value]) => value != null && !isKept(name));
    const call: ToolCallUpdate = { ...known?.call, ...Object.fromEntries(given), toolCallId: id };
    const timer = known?.timer ?? setTimeout(() => this.tell(id, "tool.started"), SLOW_CALL_MS);
    const more = Printed.safeParse(update._meta).data;
    const piece = (more?.terminal_output ?? more?.terminal_output_delta)?.data ?? "";
    const printed = keepEnds((known?.printed ?? "") + piece, MOST_OUTPUT);
    const followed = { call, printed, timer, began: known?.began ?? awakeNow() };
    this.calls.set(id, followed);
    if (hasEnded) this.finish(followed);
    return call;
  }

  /** For a call that was never made, since it waits for a person. */
  forget(id: string): void {
    clearTimeout(this.calls.get(id)?.timer);
    this.calls.delete(id);
    this.forgotten.add(id);
  }

  /** The turn is over. */
  close(): void {
    this.endMessage();
    for (const [id, { timer }] of this.calls) {
      clearTimeout(timer);
      this.tell(id, "tool.stopped");
    }
    this.calls.clear();
  }

  private plan(steps: readonly { content: string; status: string }[]): void {
    const entries = steps
      .slice(0, MOST_PLAN_ENTRIES)
      .flatMap(({ content, status }) => PlanEntry.safeParse({ text: keepEnds(content, 1000), status }).data ?? []);
    this.endMessage();
    if (entries.length > 0) this.reader.onEvents([{ type: "agent.planned", entries }]);
  }

  private tell(id: string, type: "tool.started" | "tool.stopped"): void {
    const call = this.calls.get(id)?.call;
    if (call && !isOwnTool(call)) this.reader.onEvents([{ type, ...describeCall(call) }]);
  }

  private finish({ call, printed, timer, began }: Followed): void {
    clearTimeout(timer);
    this.calls.delete(call.toolCallId);
    // Holdpoint records those itself, and knows more of them.
    if (isOwnTool(call)) return;
    const error = hasFailed(call) ? "failed" : null;
    const todos = !error && todosIn(call);
    if (todos) return this.plan(todos);
    const outcome = { error, output: outputOf(call, printed), durationMs: Math.round(awakeNow() - began) };
    this.reader.onEvents([{ type: "tool.finished", ...describeCall(call), input: inputOf(call), ...outcome }]);
    if (call.kind !== "read" && call.kind !== "search") this.reader.onWrite();
  }

  endMessage(): void {
    const [text, thought] = [this.text.trim(), this.thought.trim()];
    this.text = this.thought = "";
    if (text || thought) this.reader.onEvents([{ type: "agent.said", text, thought }]);
  }
}
