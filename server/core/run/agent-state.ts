/** What is kept of any agent. */
export interface AgentState {
  /** The goals, people's words and outcomes of the runs that this one follows. */
  background: string;
  /** Runs that have asked about this one since the agent's turn began. */
  untoldQuestions: string[];
  /** How far the change's account can be trusted as its commit message. */
  account: "doubtful" | "fair" | "final";
}
