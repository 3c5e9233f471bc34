import type { IncomingHttpHeaders } from "node:http";
import { fromNodeHeaders } from "better-auth/node";
import type { Environment } from "../../config/environment";
import type { Identity } from "../../core/model/commit";
import { hasRole, type Caller } from "../../core/model/roles";
import type { TeamDatabase } from "../../store/postgres/database";
import { sessionSecret } from "../../store/postgres/settings";
import { createKey, listKeys, revokeKey, verifyKey, type KeyView } from "./api-keys";
import { createAuth, oidcProvider, type Auth } from "./auth";
import { Role } from "./role";

export interface Member extends Caller {
  person: Identity;
  userId: string;
  /** A key can't make keys or manage people, so one that leaks can be taken back for good. */
  byKey: boolean;
}

/** Who is who in a team. */
export class Accounts {
  private constructor(
    readonly auth: Auth,
    readonly database: TeamDatabase,
    private readonly url: string,
    readonly hasSingleSignOn: boolean,
  ) {}

  static async open(database: TeamDatabase, env: Environment, url: string): Promise<Accounts> {
    const oidc = oidcProvider(env);
    const auth = createAuth(database, { url, oidc, secret: await sessionSecret(database) });
    return new Accounts(auth, database, url, oidc !== null);
  }

  joinLink(token: string): string {
    return `${this.url}/join?token=${token}`;
  }

  /** The role is read anew for each request. `cookies` renew a session that is in use. */
  async identify(headers: IncomingHttpHeaders): Promise<{ member: Member | null; cookies: string[] }> {
    const key = /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
    if (key) return { member: await this.ownerOf(key), cookies: [] };
    const found = await this.auth.api.getSession({ headers: fromNodeHeaders(headers), returnHeaders: true });
    return { member: found.response && memberOf(found.response.user, null), cookies: found.headers.getSetCookie() };
  }

  createKey({ userId }: Member, name: string, role: Role): Promise<string> {
    return createKey(this.auth, userId, name, role);
  }

  listKeys({ userId }: Member): Promise<KeyView[]> {
    return listKeys(this.database, userId);
  }

  revokeKey({ userId }: Member, id: string): Promise<void> {
    return revokeKey(this.database, userId, id);
  }

  private async ownerOf(key: string): Promise<Member | null> {
    const found = await verifyKey(this.auth, this.database, key);
    const user = found && (await this.database.user.findUnique({ where: { id: found.userId } }));
    return user && memberOf(user, found.role);
  }
}

function memberOf(
  { id, name, email, role }: Identity & { id: string; role?: string | null },
  ofKey: Role | null,
): Member {
  const own = { role: Role.parse(role) };
  return {
    userId: id,
    person: { name, email },
    role: ofKey && hasRole(own, ofKey) ? ofKey : own.role,
    byKey: ofKey !== null,
  };
}
