/** What "npm view" and its like want to know. Only `spec` is ever sent. */
export interface RegistryQuestion {
  /** The program and its arguments, as the agent's shell will call it. */
  words: string[];
  spec: string;
  fields: string[];
  json: boolean;
}

export type CommandRuling =
  | { kind: "run" }
  /** It is unusual. `needsApproval` says whether a person is asked. */
  | { kind: "ask"; reason: string; questions?: RegistryQuestion[] }
  | { kind: "dependency"; action: "add" | "remove"; specs: string[]; dev: boolean; folder: string; member?: string }
  | { kind: "refuse"; reason: string };

export const RUN: CommandRuling = { kind: "run" };
export const ask = (reason: string): CommandRuling => ({ kind: "ask", reason });
export const refuse = (reason: string): CommandRuling => ({ kind: "refuse", reason });

export const words = (text: string): ReadonlySet<string> => new Set(text.split(" "));

export function questionsOf(ruling: CommandRuling): RegistryQuestion[] {
  return (ruling.kind === "ask" && ruling.questions) || [];
}
