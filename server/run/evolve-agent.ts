import type { AgentEvent } from "./agent-events";
import { evolveConversation } from "./evolve-conversation";
import type { RunState } from "./state";

/** The part of `evolve` that follows the agent. */
export function evolveAgent(run: RunState, event: AgentEvent): Partial<RunState> {
  switch (event.type) {
    case "context.retrieved":
      return { workingSet: event.files };
    case "conversation.opened":
      return {
        attempts: run.attempts + Number(run.phase === "edit"),
        unheard: false,
        handEdited: false,
        conversation: {
          route: event.route,
          system: event.system,
          messages: [{ role: "user", text: event.prompt }],
          model: null,
          pending: [],
          inbox: [],
          concluded: false,
        },
      };
    case "model.requested":
    case "model.replied":
    case "model.failed":
    case "tool.finished":
    case "plan.submitted":
    case "edit.finished":
      return run.conversation ? evolveConversation(run, run.conversation, event) : {};
    case "tool.started":
      // Used up now, so that a command which a crash interrupts goes back to a person.
      return { allowedCall: null };
  }
}
