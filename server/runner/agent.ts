import type { BuiltinStep } from "../core/run/builtin/step";
import type { Survey } from "../core/run/events";
import type { AcpRun, AgentRun, BuiltinRun } from "../core/run/state";
import type { Session } from "./session";

/**
 * The effects behind one kind of agent. What it does next is a pure function of the log, and so is in the core:
 * `nextStep` asks it there.
 */
export interface Agent<Run, Step> {
  survey(session: Session, run: AgentRun, base: string): Promise<Survey>;
  perform(session: Session, run: Run, step: Step): Promise<void>;
}

export interface Agents {
  builtin: Agent<BuiltinRun, BuiltinStep>;
  acp: Agent<AcpRun, { delayMs: number }>;
}

/** An agent brings in a compiler, so it is loaded only once a run needs it. */
export const AGENTS: Agents = {
  builtin: {
    survey: async (...given) => (await import("./steps/builtin/agent")).survey(...given),
    perform: async (...given) => (await import("./steps/builtin/agent")).perform(...given),
  },
  acp: {
    survey: async (session, _, base) => (await import("./steps/acp/agent")).survey(session, base),
    perform: async (...given) => (await import("./steps/acp/agent")).perform(...given),
  },
};
