import { applyEdits } from "../../core/base/edits";
import { refuse, UserFacingError } from "../../core/base/errors";
import type { TeamTransaction } from "../../store/database";
import { notify } from "../../store/postgres/channel";
import type { TeamDatabase } from "../../store/postgres/database";
import { Role } from "./role";

export interface Person {
  id: string;
  name: string;
  email: string;
  role: Role;
}

export async function listPeople(database: TeamDatabase): Promise<Person[]> {
  const users = await database.user.findMany({ orderBy: [{ name: "asc" }, { email: "asc" }] });
  return users.map(({ id, name, email, role }) => ({ id, name, email, role: Role.parse(role) }));
}

/** `was` is the role that the admin saw. If another has changed it since, this is refused. */
export function setRole(database: TeamDatabase, id: string, role: Role, was?: Role): Promise<void> {
  return changePerson(database, id, async (transaction) => {
    const user = await transaction.user.findUnique({ where: { id } });
    if (user && was) applyEdits(user, { role }, [{ path: ["role"], was }]);
    return transaction.user.updateMany({ where: { id }, data: { role } });
  });
}

/** Their sessions and keys go too. The log keeps their name. */
export function removePerson(database: TeamDatabase, id: string): Promise<void> {
  return changePerson(database, id, (transaction) => transaction.user.deleteMany({ where: { id } }));
}

function changePerson(
  database: TeamDatabase,
  userId: string,
  change: (transaction: TeamTransaction) => Promise<{ count: number }>,
): Promise<void> {
  return database.$transaction(async (transaction) => {
    // Without the lock, two admins could remove each other at the same moment.
    await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('holdpoint admins'))`;
    if ((await change(transaction)).count === 0) throw new UserFacingError("not_found", "There is no such person.");
    if ((await transaction.user.count({ where: { role: "admin" } })) === 0)
      refuse("A team needs an admin: make someone else one first.");
    // Whoever made a link may have kept it, and could come back by it.
    if ((await transaction.user.count({ where: { id: userId, role: "admin" } })) === 0)
      await transaction.invitation.deleteMany({ where: { invitedBy: userId } });
    await notify(transaction, { kind: "access", userId });
  });
}
