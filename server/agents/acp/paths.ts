// Where things are, as an agent finds them in its sandbox.

/** Agents keep whole paths in their conversations, and file those by folder, so this must never differ. */
export const AGENT_ROOT = "/workspace";
/** Holds what Holdpoint makes for one start of the agent. */
export const OWN_FOLDER = "/holdpoint";
