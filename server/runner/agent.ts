import type { AgentSource } from "../core/model/source";
import type { BuiltinStep } from "../core/run/builtin/step";
import type { BuiltinRun } from "../core/run/state";
import type { Session } from "./session";

/**
 * The effects behind one kind of agent. What it does next is a pure function of the log, and so is in the core:
 * `nextStep` asks it there.
 */
export interface Agent {
  /** What it is shown of the base before it plans. */
  outline(session: Session, run: BuiltinRun, base: string): Promise<string>;
  perform(session: Session, run: BuiltinRun, step: BuiltinStep): Promise<void>;
}

export type Agents = Record<AgentSource["kind"], Agent>;

/** An agent brings in a compiler, so it is loaded only once a run needs it. */
export const AGENTS: Agents = {
  builtin: {
    outline: async (...given) => (await import("./steps/builtin/agent")).outline(...given),
    perform: async (...given) => (await import("./steps/builtin/agent")).perform(...given),
  },
};
