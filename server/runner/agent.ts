import type { AgentSource } from "../core/model/source";
import type { BuiltinStep } from "../core/run/builtin/step";
import type { Survey } from "../core/run/events";
import type { BuiltinRun } from "../core/run/state";
import type { Session } from "./session";

/**
 * The effects behind one kind of agent. What it does next is a pure function of the log, and so is in the core:
 * `nextStep` asks it there.
 */
export interface Agent {
  survey(session: Session, run: BuiltinRun, base: string): Promise<Survey>;
  perform(session: Session, run: BuiltinRun, step: BuiltinStep): Promise<void>;
}

export type Agents = Record<AgentSource["kind"], Agent>;

/** An agent brings in a compiler, so it is loaded only once a run needs it. */
export const AGENTS: Agents = {
  builtin: {
    survey: async (...given) => (await import("./steps/builtin/agent")).survey(...given),
    perform: async (...given) => (await import("./steps/builtin/agent")).perform(...given),
  },
};
