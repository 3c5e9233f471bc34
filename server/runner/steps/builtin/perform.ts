import type { AgentStep } from "../../../core/run/builtin/step";
import type { RunState } from "../../../core/run/state";
import type { Session } from "../../session";
import { compact, openConversation, requestReply } from "./converse";
import { retrieve } from "./retrieve";
import { runTool } from "./run-tool";
import { summarize } from "./summarize";

export function performAgentStep(session: Session, run: RunState, step: AgentStep): Promise<void> {
  switch (step.kind) {
    case "retrieve":
      return retrieve(session, run);
    case "openConversation":
      return openConversation(session, run, step.route);
    case "compact":
      return compact(session, run);
    case "summarize":
      return summarize(session, run);
    case "askModel":
      return requestReply(session, run, step.delayMs);
    case "runTool":
      return runTool(session, run, step.call);
  }
}
