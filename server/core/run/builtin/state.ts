import type { Message, Route, ToolCall } from "../../model/conversation";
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

/** What only the built-in agent keeps of a run. */
export interface BuiltinState {
  mcp: Omit<EventOf<"mcp.listed">, "type">;
  workingSet: EventOf<"context.retrieved">["files"] | null;
  conversation: Conversation | null;
  wantsSummary: boolean;
  malformedReplies: number;
  modelFailures: EventOf<"model.failed">[];
  repetition: Repetition;
  /** How often the agent has read again what a compaction had dropped. */
  rereads: number;
  /** For each model that has refused a prompt as too long, the size of context to plan for instead. */
  overflowed: Record<string, number>;
}

/** What is reset when a person steps in. */
export const FRESH_COUNTERS = {
  malformedReplies: 0,
  modelFailures: [],
  repetition: NO_REPETITION,
  overflowed: {},
} satisfies Partial<BuiltinState>;

export const NEW_BUILTIN_AGENT: BuiltinState = {
  ...FRESH_COUNTERS,
  mcp: { tools: [], problems: [] },
  workingSet: null,
  conversation: null,
  wantsSummary: false,
  rereads: 0,
};
