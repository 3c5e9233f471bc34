import { spend } from "../../model/spending";
import type { RunState } from "../state";
import { estimateTokens, USUAL_CONTEXT } from "./context-budget";
import type { AgentEvent } from "./events";
import { evolveConversation } from "./evolve-conversation";
import { NO_REPETITION } from "./loops";
import type { Conversation } from "./state";

/** The part of `evolve` that follows the agent. */
export function evolveAgent(run: RunState, event: AgentEvent): Partial<RunState> {
  switch (event.type) {
    case "context.retrieved":
      return { workingSet: event.files };
    case "mcp.listed":
      return { mcp: { tools: event.tools, problems: event.problems } };
    case "conversation.opened":
      return {
        attempts: run.attempts + Number(run.phase === "edit"),
        unheard: false,
        handEdited: false,
        repetition: NO_REPETITION,
        wantsSummary: event.summarize ?? false,
        conversation: {
          ...begin(event),
          route: event.route,
          afterGate: run.gate.kind === "judged",
          exchanges: [],
          firstInView: 0,
        },
      };
    case "conversation.compacted": {
      if (!run.conversation) return {};
      const { route, model, afterGate, exchanges } = run.conversation;
      const firstInView = exchanges.length - event.kept;
      return { unheard: false, conversation: { ...begin(event), route, model, afterGate, exchanges, firstInView } };
    }
    case "model.requested":
    case "model.replied":
    case "model.failed":
    case "tool.finished":
    case "loop.noticed":
    case "plan.submitted":
    case "edit.finished":
      return run.conversation ? evolveConversation(run, run.conversation, event) : {};
    case "tool.started":
      // Used up now, so that a command which a crash interrupts goes back to a person.
      return { allowedCall: null };
    case "summary.written":
      return {
        wantsSummary: false,
        summary: event.summary,
        steps: run.steps + 1,
        spending: spend(run.spending, { route: "summarize", ...event }),
      };
    case "summary.failed":
      return { wantsSummary: false, spending: { ...run.spending, complete: run.spending.complete && !event.partial } };
  }
}

function begin(opening: {
  system: string;
  prompt: string;
  contextTokens?: number;
  toolTokens?: number;
}): Omit<Conversation, "route" | "afterGate" | "exchanges" | "firstInView"> {
  const { system, prompt, contextTokens = USUAL_CONTEXT, toolTokens = 0 } = opening;
  const tokens = estimateTokens(system) + estimateTokens(prompt) + toolTokens;
  return {
    system,
    messages: [{ role: "user", text: prompt }],
    model: null,
    textTools: false,
    pending: [],
    inbox: [],
    concluded: false,
    contextTokens,
    tokens,
    openingTokens: tokens,
    unseen: 0,
    refused: false,
  };
}
