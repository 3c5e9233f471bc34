import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { SignInOptions } from "@/server/api/team/access";
import { InputError } from "@/server/core/base/faults";
import { Answered } from "../data/api";

/** These messages replace better-auth's own. */
const REFUSALS: Record<string, string> = {
  INVALID_EMAIL: "That is not an e-mail address.",
  VALIDATION_ERROR: "Give an e-mail address and a password.",
  INVALID_EMAIL_OR_PASSWORD: "The address or the password is wrong.",
  INVALID_PASSWORD: "The present password is wrong.",
  PASSWORD_TOO_SHORT: "A password needs at least 10 characters.",
  PASSWORD_TOO_LONG: "A password can have at most 128 characters.",
  USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL: "That address has an account already: sign in.",
  PROVIDER_NOT_FOUND: "The identity provider can't be reached: try again, or tell an admin.",
};

/** The fields that some of them are about. */
const FIELDS: Record<string, string> = {
  no_name: "name",
  INVALID_EMAIL: "email",
  USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL: "email",
  INVALID_PASSWORD: "currentPassword",
  PASSWORD_TOO_SHORT: "password",
  PASSWORD_TOO_LONG: "password",
};

/** A sign-up has one code for whatever its schema refuses, and names the field only in the message. */
function codeOf({ code = "", message = "" }: { code?: string; message?: string }): string {
  if (code !== "VALIDATION_ERROR") return code;
  if (message.includes("[body.email]")) return "INVALID_EMAIL";
  return message.includes("[body.password]") ? "PASSWORD_TOO_SHORT" : code;
}

/** Calls one of the routes for signing in and out. With a body, it is a POST. */
export async function askAuth<Result>(route: string, body?: object): Promise<Result> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/auth/${route}`, body && post);
  if (response.status === 429) throw new Answered("There were too many tries: wait a minute.");
  const answer = (await response.json()) as Result & { code?: string; message?: string };
  if (response.ok) return answer;
  const code = codeOf(answer);
  const message = REFUSALS[code] ?? answer.message ?? "";
  const field = FIELDS[code];
  throw field ? new InputError([{ path: [field], message }]) : new Answered(message);
}

export function useSignInOptions(): UseQueryResult<SignInOptions> {
  return useQuery({ queryKey: ["sign-in-options"], queryFn: () => askAuth<SignInOptions>("door") });
}

/** Unlike other fields, it is taken as typed, with any spaces at its ends. */
export function passwordOf(form: HTMLFormElement, name: string): string {
  return new FormData(form).get(name) as string;
}

/** Loads a page of this site from scratch, so that none of one person's data stays in memory for the next. */
export function enter(path: string | undefined = "/"): void {
  const url = URL.canParse(path, location.origin) ? new URL(path, location.origin) : null;
  location.assign(url?.origin === location.origin ? url : "/");
}
