import type { Plan } from "./checkpoint";
import type { Message, Route, ToolCall } from "./conversation";
import type { EventOf } from "./events";
import type { Spending } from "./spending";

export interface Conversation {
  route: Route;
  system: string;
  messages: Message[];
  /** The model of the latest request. */
  model: string | null;
  /** Calls of the latest reply that have no result yet. */
  pending: ToolCall[];
  /** Notes that arrived since the latest request. They can't be put between a call and its result. */
  inbox: string[];
  /** The model has ended this phase. */
  concluded: boolean;
}

/** The part of a run's state that the agent's events change. */
export interface AgentState {
  plan: Plan | null;
  workingSet: EventOf<"context.retrieved">["files"] | null;
  conversation: Conversation | null;
  /** The agent's account of its change. */
  summary: string;
  steps: number;
  attempts: number;
  spending: Spending;
  malformedReplies: number;
  modelFailures: EventOf<"model.failed">[];
}

/** What resuming a run resets. */
export const FRESH_AGENT_COUNTERS = { malformedReplies: 0, modelFailures: [] } satisfies Partial<AgentState>;

export const INITIAL_AGENT_STATE: AgentState = {
  ...FRESH_AGENT_COUNTERS,
  plan: null,
  workingSet: null,
  conversation: null,
  summary: "",
  steps: 0,
  attempts: 0,
  spending: { rows: [], complete: true, last: { tokens: 0, usd: 0 } },
};
