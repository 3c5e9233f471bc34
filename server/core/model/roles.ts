import { UserFacingError } from "../base/errors";
import type { CheckpointKind } from "./checkpoint";
import type { Identity, ReviewedBranch } from "./commit";

/** Each may do all that those before it may. */
export const ROLES = ["viewer", "member", "approver", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** A person who asks for something. If they do it with an API key, `key` says which, and what that could do then. */
export type Requester = Identity & { key?: { id: string; role: Role } };

/** Who is asking. With no accounts, that is an admin with no name. */
export interface Caller {
  role: Role;
  person?: Requester;
}

/** With no accounts there is one reader, who has no name. */
export function readerOf(person: Identity | undefined): string {
  return person?.email ?? "";
}

export function hasRole({ role }: Caller, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

/** Why the caller can't do this, or null. */
export function lacksRole(caller: Caller, least: Role, what = "That"): string | null {
  return hasRole(caller, least) ? null : `${what} takes the role ${least}, and yours is ${caller.role}.`;
}

export function forbidIf(reason: string | null): void {
  if (reason) throw new UserFacingError("forbidden", reason);
}

/** A plan runs and merges nothing. Going without a sandbox holds for the whole project. */
const TO_APPROVE: Record<CheckpointKind, Role> = {
  plan: "member",
  command: "approver",
  dependency: "approver",
  merge: "approver",
  sandbox: "admin",
};

export function whyNotApprove(
  caller: Caller,
  kind: CheckpointKind,
  run: { author?: Identity; coAuthors?: Identity[]; review: ReviewedBranch | null; undoes: string | null },
  project: { separateApprover?: boolean },
): string | null {
  const lack = lacksRole(caller, TO_APPROVE[kind], "Approving this");
  if (lack || !project.separateApprover || TO_APPROVE[kind] !== "approver") return lack;
  const isOwn = caller.person && isOwnWork(caller.person, { ...run, review: run.undoes ? null : run.review });
  return isOwn ? "In this project nobody approves their own work: ask another approver." : null;
}

export function isOwnWork(
  { email }: Identity,
  { author, coAuthors = [], review }: { author?: Identity; coAuthors?: Identity[]; review: ReviewedBranch | null },
): boolean {
  const authors = [author, ...coAuthors, review?.author, ...(review?.coAuthors ?? [])];
  return authors.some((other) => other?.email.toLowerCase() === email);
}
