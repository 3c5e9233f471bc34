import type { Message, Route, ToolCall, UserMessage } from "../../model/conversation";
import type { AgentState } from "../agent-state";
import type { EventOf } from "../events";
import { NO_REPETITION, type Repetition } from "../loops";

/** It is only ever appended to, which keeps providers' caches and signed reasoning valid, until a compaction. */
export interface Conversation {
  route: Route;
  system: string;
  messages: Message[];
  /** Those of the latest request. */
  model: string | null;
  binding: string | null;
  textTools: boolean;
  /** Calls of the latest reply that have no result yet. */
  pending: ToolCall[];
  /** What the next request will add. It can't be put between a call and its result. */
  inbox: UserMessage[];
  /** The model has been told what the present phase asks of it. */
  briefed: boolean;
  /** The model has ended this phase. */
  concluded: boolean;
  compacted: boolean;
  /** Folders with rules of their own: those whose rules are in view, and those that it has come to work in since. */
  rulesShown: string[];
  rulesDue: string[];

  contextTokens: number;
  /** The estimated size of the next request, and what a provider's count has added to that or taken off. */
  tokens: number;
  correction: number;
  /** The part of `tokens` that no compaction could drop. */
  leastTokens: number;
  /** The provider found it too long. */
  refused: boolean;
}

/** What only the built-in agent keeps of a run. */
export interface BuiltinState extends AgentState {
  mcp: Omit<EventOf<"mcp.listed">, "type">;
  conversation: Conversation | null;
  /** The plan's files have been fetched, and no attempt at it has reached the gate. */
  retrieved: boolean;
  hasSummarizer: boolean;
  malformedReplies: number;
  modelFailures: EventOf<"model.failed">[];
  repetition: Repetition;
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
  conversation: null,
  background: "",
  retrieved: false,
  untoldQuestions: [],
  hasSummarizer: false,
  account: "fair",
};
