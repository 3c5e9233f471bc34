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
}

export function redirect({ response }: Exchange, location: string, cookie?: string): "answered" {
  response.writeHead(303, { location, "cache-control": "no-store", ...(cookie && { "set-cookie": cookie }) }).end();
  return "answered";
}
