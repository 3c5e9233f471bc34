import type { Identity } from "../core/model/commit";
import type { App } from "../runner/app";
import type { AppendOptions } from "../store/log";

export interface CommandContext extends App {
  /** In a team: who is asking. */
  person?: Identity;
}

export function byPerson({ person }: CommandContext, commandKey?: string): AppendOptions {
  return { actor: "person", person, commandKey };
}
