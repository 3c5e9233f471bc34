import type { IncomingMessage, ServerResponse } from "node:http";
import type { Caller } from "../core/model/roles";
import type { Accounts, Member } from "../team/accounts/accounts";

export const API_PATH = "/api/trpc";
export const SIGN_IN_PATH = "/sign-in";
export const JOIN_PATH = "/join";

export interface Exchange {
  url: URL;
  request: IncomingMessage;
  response: ServerResponse;
}

export interface Refusal {
  status: 401 | 403 | 503;
  message: string;
}

/** Decides who may use the server: whoever has its token or, in a team, an account. */
export interface Access {
  accounts: Accounts | null;
  /**
   * Says who is asking, or why they are refused. "answered" means that it has seen to the request itself, and "public"
   * that it is for a page's own files, which anyone may have.
   */
  admit(exchange: Exchange): Promise<Caller | Member | Refusal | "answered" | "public">;
  /** Signs what the server hands out. All of a team's web processes have the same one. */
  secret: string;
  /** Names a caller's session, and opens nothing. Null if they came with an API key. */
  sessionOf(caller: Caller | Member): string | null;
  isSignedIn(session: string): Promise<boolean>;
}

export function redirect({ response }: Exchange, location: string, cookie?: string): "answered" {
  response.writeHead(303, { location, "cache-control": "no-store", ...(cookie && { "set-cookie": cookie }) }).end();
  return "answered";
}
