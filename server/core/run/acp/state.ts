import type { Image } from "../../model/attachment";
import type { RequestFailure } from "../../model/conversation";
import type { AgentState } from "../agent-state";
import { NO_REPETITION, type Repetition } from "../loops";

export interface OpenCall {
  callId: string;
  name: string;
  target: string;
}

/** What Holdpoint keeps of an outside agent. The conversation itself is the agent's to keep. */
export interface AcpState extends AgentState {
  /** The agent's name for its conversation. Null if the next turn is to begin a new one. */
  sessionId: string | null;
  model: string | null;
  /** It has been told what the present phase asks of it, and has ended that phase. */
  briefed: boolean;
  concluded: boolean;
  /** It has submitted a plan in this phase. */
  hasPlanned: boolean;
  /** A turn has begun and has not ended. When the next begins, that means that Holdpoint was killed meanwhile. */
  isInTurn: boolean;
  /** How many of the run's notes and their images the conversation holds. */
  told: { notes: number; images: number };
  /** The latest prompt, until a model has answered it. Some agents drop one whose request fails. */
  unanswered: { text: string; images?: Image[] } | null;
  /** What else the next turn must be told. */
  news: string[];
  calls: OpenCall[];
  /** In a row, leaving out asides. */
  modelFailures: RequestFailure[];
  repetition: Repetition;
}

export const NEW_ACP_AGENT: AcpState = {
  sessionId: null,
  model: null,
  briefed: false,
  concluded: false,
  hasPlanned: false,
  isInTurn: false,
  told: { notes: 0, images: 0 },
  unanswered: null,
  news: [],
  calls: [],
  modelFailures: [],
  repetition: NO_REPETITION,
  background: "",
  untoldQuestions: [],
  account: "fair",
};
