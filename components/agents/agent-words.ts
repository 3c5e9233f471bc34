import { BUILTIN_AGENT } from "@/server/core/model/agent-name";

/** An outside agent goes by the name that `--agent` takes. */
export const agentWords = (name: string): string => (name === BUILTIN_AGENT ? "Holdpoint’s own" : name);
