import { createHmac } from "node:crypto";
import { parse, serialize } from "cookie";
import type { Caller } from "../core/model/roles";
import { sameSecret } from "../system/same-secret";
import { JOIN_PATH, redirect, SIGN_IN_PATH, type Access, type Exchange, type Refusal } from "./access";

const TEAM_PAGES = [SIGN_IN_PATH, JOIN_PATH, "/account", "/workers"];
const COOKIE_LIFETIME_S = 90 * 24 * 60 * 60;

/** For one person: the data folder's token opens everything. */
export class TokenAccess implements Access {
  readonly accounts = null;
  readonly secret: string;
  private readonly session: string;
  private readonly cookieName: string;

  constructor(private readonly token: string) {
    this.secret = createHmac("sha256", token).update("secret").digest("base64url");
    this.session = createHmac("sha256", token).update("session").digest("base64url");
    // Browsers share cookies among ports, so each data folder needs a name of its own.
    this.cookieName = `holdpoint-${createHmac("sha256", token).update("name").digest("hex").slice(0, 8)}`;
  }

  admit(exchange: Exchange): Promise<Caller | Refusal | "answered"> {
    return Promise.resolve(this.decide(exchange));
  }

  /** There is only one session, and it lasts for as long as the token does. */
  sessionOf(): string {
    return "owner";
  }

  isSignedIn(): Promise<boolean> {
    return Promise.resolve(true);
  }

  private decide(exchange: Exchange): Caller | Refusal | "answered" {
    const { url } = exchange;
    const { headers } = exchange.request;
    if (url.pathname === SIGN_IN_PATH && sameSecret(url.searchParams.get("token"), this.token)) {
      // The link's token is exchanged, so that it stays out of the address bar and out of scripts' reach.
      const options = { httpOnly: true, sameSite: "lax", path: "/", maxAge: COOKIE_LIFETIME_S } as const;
      return redirect(exchange, "/", serialize(this.cookieName, this.session, options));
    }
    const bearer = /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
    if (!sameSecret(bearer, this.token) && !sameSecret(parse(headers.cookie ?? "")[this.cookieName], this.session))
      return { status: 401, message: "You are not signed in: open the link that Holdpoint printed when it started." };
    return TEAM_PAGES.includes(url.pathname) ? redirect(exchange, "/") : { role: "admin" };
  }
}
