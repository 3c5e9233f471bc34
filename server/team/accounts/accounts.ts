import type { IncomingHttpHeaders } from "node:http";
import { fromNodeHeaders } from "better-auth/node";
import type { Environment } from "../../config/environment";
import type { Identity } from "../../core/model/commit";
import { hasRole, type Caller, type Requester } from "../../core/model/roles";
import type { TeamDatabase } from "../../store/postgres/database";
import { sessionSecret } from "../../store/postgres/settings";
import { createKey, listKeys, revokeKey, verifyKey, type KeyView } from "./api-keys";
import { createAuth, type Auth } from "./auth";
import { Role } from "./role";
import { signOnSettings, SignOnProvider } from "./sign-on";

export interface Member extends Caller {
  person: Requester;
  userId: string;
  /** A key can't make keys or manage people, so one that leaks can be taken back for good. */
  byKey: boolean;
  sessionId?: string;
}

/** Who is who in a team. */
export class Accounts {
  private constructor(
    readonly auth: Auth,
    readonly database: TeamDatabase,
    private readonly url: string,
    readonly signOn: SignOnProvider | null,
  ) {}

  static async open(database: TeamDatabase, env: Environment, url: string): Promise<Accounts> {
    const settings = signOnSettings(env);
    const secret = await sessionSecret(database);
    const signOn = settings && new SignOnProvider(database, settings, secret);
    return new Accounts(createAuth(database, { url, signOn, secret }), database, url, signOn);
  }

  joinLink(token: string): string {
    return `${this.url}/join?token=${token}`;
  }

  /** The role is read anew for each request. `cookies` renew a session that is in use. */
  async identify(headers: IncomingHttpHeaders): Promise<{ member: Member | null; cookies: string[] }> {
    const found = await this.claimant(headers);
    const hasLeft = found.member && this.signOn && !(await this.signOn.vouchesFor(found.member.userId));
    return hasLeft ? { member: null, cookies: [] } : found;
  }

  /** Whether a session would still be admitted. */
  async isSignedIn(sessionId: string): Promise<boolean> {
    const session = await this.database.session.findFirst({ where: { id: sessionId, expiresAt: { gt: new Date() } } });
    return session !== null && (!this.signOn || this.signOn.vouchesFor(session.userId));
  }

  private async claimant(headers: IncomingHttpHeaders): Promise<{ member: Member | null; cookies: string[] }> {
    const key = /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
    if (key) return { member: await this.ownerOf(key), cookies: [] };
    const found = await this.auth.api.getSession({ headers: fromNodeHeaders(headers), returnHeaders: true });
    const member = found.response && { ...memberOf(found.response.user, null), sessionId: found.response.session.id };
    return { member, cookies: found.headers.getSetCookie() };
  }

  createKey({ userId }: Member, name: string, role: Role, commandKey?: string): Promise<string> {
    return createKey(this.auth, this.database, { userId, name, role, commandKey });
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
    return user && memberOf(user, found);
  }
}

function memberOf(
  { id, name, email, role }: Identity & { id: string; role?: string | null },
  key: { id: string; role: Role } | null,
): Member {
  const own = { role: Role.parse(role) };
  const least = key && hasRole(own, key.role) ? key.role : own.role;
  return {
    userId: id,
    person: { name, email, ...(key && { key: { id: key.id, role: least } }) },
    role: least,
    byKey: key !== null,
  };
}
