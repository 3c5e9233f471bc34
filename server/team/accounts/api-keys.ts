import { defaultKeyHasher } from "@better-auth/api-key";
import { z } from "zod";
import { UserFacingError } from "../../core/base/errors";
import { notify } from "../../store/postgres/channel";
import type { TeamDatabase } from "../../store/postgres/database";
import type { Auth } from "./auth";
import { Role } from "./role";

const Metadata = z.object({ role: Role });

export interface KeyView {
  id: string;
  name: string;
  /** Its first characters, to know it by. */
  start: string;
  /** The most that it may do. It never does more than its owner may at the time. */
  role: Role;
  createdAt: number;
  lastUsedAt: number | null;
}

/** The one time that the key itself is seen. A repeat of the command replaces the key of the first, whose reply was lost. */
export async function createKey(
  auth: Auth,
  database: TeamDatabase,
  { userId, name, role, commandKey }: { userId: string; name: string; role: Role; commandKey?: string },
): Promise<string> {
  if (commandKey)
    await database.apikey.deleteMany({ where: { referenceId: userId, metadata: { contains: commandKey } } });
  return (await auth.api.createApiKey({ body: { userId, name, metadata: { role, commandKey } } })).key;
}

export async function listKeys(database: TeamDatabase, userId: string): Promise<KeyView[]> {
  const rows = await database.apikey.findMany({ where: { referenceId: userId }, orderBy: { createdAt: "asc" } });
  return rows.map(({ id, name, start, metadata, createdAt, lastRequest }) => ({
    id,
    name: name ?? "",
    start: start ?? "",
    role: Metadata.parse(JSON.parse(metadata ?? "")).role,
    createdAt: createdAt.getTime(),
    lastUsedAt: lastRequest?.getTime() ?? null,
  }));
}

export async function revokeKey(database: TeamDatabase, userId: string, id: string): Promise<void> {
  const { count } = await database.apikey.deleteMany({ where: { id, referenceId: userId } });
  if (count === 0) throw new UserFacingError("not_found", "You have no such key.");
  await notify(database, { kind: "access", userId });
}

export async function verifyKey(
  auth: Auth,
  database: TeamDatabase,
  key: string,
): Promise<{ id: string; userId: string; role: Role } | null> {
  // better-auth calls a key invalid when the database is away. This lookup fails instead, so the client tries again.
  if (!(await database.apikey.findUnique({ where: { key: await defaultKeyHasher(key) }, select: { id: true } })))
    return null;
  const found = (await auth.api.verifyApiKey({ body: { key } })).key;
  if (!found) throw new Error("An API key could not be verified.");
  return { id: found.id, userId: found.referenceId, role: Metadata.parse(found.metadata).role };
}
