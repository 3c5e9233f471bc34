import type { Requester } from "../../core/model/roles";
import type { TeamDatabase } from "../../store/postgres/database";
import { Role } from "./role";

export const SIGN_ON_PROVIDER = "oidc";
/** How long access lasts while the sign-on provider can't be asked: it is away, or gave no refresh token. */
const TRUSTED_FOR_MS = 7 * 24 * 60 * 60_000;

export function isVouchedFor({ updatedAt }: { updatedAt: Date }): boolean {
  return Date.now() - updatedAt.getTime() < TRUSTED_FOR_MS;
}

/** The role of a person whom a run's log names. Null if they, or the key that they used, have no access any more. */
export async function presentRole(database: TeamDatabase, { email, key }: Requester): Promise<Role | null> {
  const user = await database.user.findUnique({
    where: { email },
    select: {
      role: true,
      accounts: { where: { providerId: SIGN_ON_PROVIDER }, select: { updatedAt: true } },
      keys: { select: { id: true } },
    },
  });
  const hasAccess = user?.accounts.every(isVouchedFor) && (!key || user.keys.some(({ id }) => id === key.id));
  return hasAccess ? Role.parse(user?.role) : null;
}
