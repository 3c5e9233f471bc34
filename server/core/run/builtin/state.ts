import type { Plan } from "../../model/checkpoint";
import type { Message, Route, ToolCall } from "../../model/conversation";
import type { Spending } from "../../model/spending";
import type { EventOf } from "../events";
import { NO_REPETITION, type Repetition } from "./loops";

/** A call and its result. */
export interface Exchange extends EventOf<"tool.finished"> {
  input: string;
  /** What the model said before the call. */
  remark: string;
  tokens: number;
}

export interface Conversation {
  route: Route;
  system: string;
  messages: Message[];
  /** The model of the latest request. */
  model: string | null;
  textTools: boolean;
  /** Calls of the latest reply that have no result yet. */
  pending: ToolCall[];
  /** Notes that arrived since the latest request. They can't be put between a call and its result. */
  inbox: string[];
  /** The model has ended this phase. */
  concluded: boolean;
  /** It began with the gate's verdict on the change. */
  afterGate: boolean;

  /** Those of the whole attempt. A compaction has left only summaries of the ones before `firstInView`. */
  exchanges: Exchange[];
  firstInView: number;
  /** How many of the last results no reply has followed yet. */
  unseen: number;
  contextTokens: number;
  /** The size of the next request, and of the first. */
  tokens: number;
  openingTokens: number;
  /** The provider found it too long. */
  refused: boolean;
}

/** The part of a run's state that the agent's events change. */
export interface AgentState {
  plan: Plan | null;
  mcp: Omit<EventOf<"mcp.listed">, "type">;
  workingSet: EventOf<"context.retrieved">["files"] | null;
  conversation: Conversation | null;
  /** The agent's account of its change. */
  summary: string;
  wantsSummary: boolean;
  steps: number;
  attempts: number;
  spending: Spending;
  malformedReplies: number;
  modelFailures: EventOf<"model.failed">[];
  repetition: Repetition;
  /** How often the agent has read again what a compaction had dropped. */
  rereads: number;
  /** For each model that has refused a prompt as too long, the size of context to plan for instead. */
  overflowed: Record<string, number>;
}

/** What resuming a run resets. */
export const FRESH_AGENT_COUNTERS = {
  malformedReplies: 0,
  modelFailures: [],
  repetition: NO_REPETITION,
  overflowed: {},
} satisfies Partial<AgentState>;

export const INITIAL_AGENT_STATE: AgentState = {
  ...FRESH_AGENT_COUNTERS,
  plan: null,
  mcp: { tools: [], problems: [] },
  workingSet: null,
  conversation: null,
  summary: "",
  wantsSummary: false,
  rereads: 0,
  steps: 0,
  attempts: 0,
  spending: { rows: [], complete: true, pricedUsd: 0, last: { tokens: 0, usd: 0 } },
};
