import type { Requester } from "../core/model/roles";
import type { App } from "../runner/app";
import type { AppendOptions } from "../store/log";

export interface CommandContext extends App {
  /** In a team: who is asking. */
  person?: Requester;
  /** Gives the key of the request, by which a repeat of it is known. Only one write can carry it, so it gives it once. */
  takeCommandKey?: () => string | undefined;
}

export function byPerson({ person, takeCommandKey }: CommandContext, commandKey = takeCommandKey?.()): AppendOptions {
  return { actor: "person", person, commandKey };
}
