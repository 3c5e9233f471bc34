import { hash, randomBytes } from "node:crypto";
import { z } from "zod";
import { refuse } from "../../core/base/errors";
import type { TeamDatabase } from "../../store/postgres/database";
import { Role } from "./role";

export const INVITATION_DAYS = 7;
export const INVITATION_COOKIE = "holdpoint-invitation";

export const Email = z.string().trim().toLowerCase().max(254).pipe(z.email("That is not an e-mail address."));

export interface Invitation {
  id: string;
  /** Null for the first admin, who may give any. */
  email: string | null;
  role: Role;
  expiresAt: number;
}

/** Only this is stored, so the database can't give a link back. */
const idOf = (token: string): string => hash("sha256", token);

async function create(database: TeamDatabase, email: string | null, role: Role, invitedBy?: string): Promise<string> {
  const token = randomBytes(32).toString("base64url");
  const expiresAt = new Date(Date.now() + INVITATION_DAYS * 24 * 60 * 60_000);
  await database.$transaction(async (transaction) => {
    await transaction.invitation.deleteMany({
      where: { OR: [{ expiresAt: { lt: new Date() } }, ...(email ? [{ email }] : [])] },
    });
    await transaction.invitation.create({ data: { id: idOf(token), email, role, expiresAt, invitedBy } });
  });
  return token;
}

/** Returns the link's token. An earlier link for the same address stops working. */
export async function invite(database: TeamDatabase, email: string, role: Role, invitedBy: string): Promise<string> {
  if (await database.user.findUnique({ where: { email } })) refuse(`${email} has an account already.`);
  return create(database, email, role, invitedBy);
}

async function hasAdmin(database: TeamDatabase): Promise<boolean> {
  return (await database.user.count({ where: { role: "admin" } })) > 0;
}

/** For whoever started the server. Otherwise the first stranger to find it would own it. Null once there is an admin. */
export async function inviteFirstAdmin(database: TeamDatabase): Promise<string | null> {
  return (await hasAdmin(database)) ? null : create(database, null, "admin");
}

async function findOpen(
  database: TeamDatabase,
  where: { id: string } | { email: { not: null } },
): Promise<Invitation[]> {
  const rows = await database.invitation.findMany({
    where: { ...where, expiresAt: { gt: new Date() } },
    orderBy: { email: "asc" },
  });
  return rows.map(({ id, email, role, expiresAt }) => ({
    id,
    email,
    role: Role.parse(role),
    expiresAt: expiresAt.getTime(),
  }));
}

export function listInvitations(database: TeamDatabase): Promise<Invitation[]> {
  return findOpen(database, { email: { not: null } });
}

export async function findInvitation(
  database: TeamDatabase,
  token: string | null | undefined,
): Promise<Invitation | null> {
  const [found = null] = token ? await findOpen(database, { id: idOf(token) }) : [];
  return found?.email === null && (await hasAdmin(database)) ? null : found;
}

/** False if someone else was quicker. Each web process prints a link for the first admin, and one use ends them all. */
export async function useUp(database: TeamDatabase, { id, email }: Invitation): Promise<boolean> {
  return (await database.invitation.deleteMany({ where: email === null ? { email } : { id } })).count > 0;
}
