import { toNodeHandler } from "better-auth/node";
import { parse, serialize } from "cookie";
import type { Caller } from "../../core/model/roles";
import { notify } from "../../store/postgres/channel";
import type { Accounts, Member } from "../../team/accounts/accounts";
import { AUTH_PATH, CLIENT_HEADER } from "../../team/accounts/auth";
import { findInvitation, INVITATION_COOKIE, type Invitation } from "../../team/accounts/invitations";
import { JOIN_PATH, redirect, SIGN_IN_PATH, type Access, type Exchange, type Refusal } from "../access";

const SIGN_UP = `POST ${AUTH_PATH}/sign-up/email`;
const ENDS_SESSIONS = [`POST ${AUTH_PATH}/sign-out`, `POST ${AUTH_PATH}/change-password`];
/** Only these routes of better-auth are served. Another would let people change the name that their commits carry. */
const AUTH_ROUTES = [
  ...[SIGN_UP, ...ENDS_SESSIONS],
  ...[`POST ${AUTH_PATH}/sign-in/email`, `POST ${AUTH_PATH}/sign-in/social`, `GET ${AUTH_PATH}/callback/oidc`],
];
const PUBLIC_FILES = /^\/(sign-in|join|icon\.svg|_next\/static\/[\w./~-]+)$/;
const MOST_AUTH_BYTES = 10_000;

/** What GET /api/auth/door tells someone who has not signed in. */
export interface SignInOptions {
  singleSignOn: boolean;
  invitation: Pick<Invitation, "email" | "role"> | null;
}

export class TeamAccess implements Access {
  readonly secret: string;
  private readonly handleAuth: ReturnType<typeof toNodeHandler>;

  constructor(
    readonly accounts: Accounts,
    /** HTTPS means that there is a proxy in front, so its header is trusted for the client's address. */
    private readonly isProxied: boolean,
  ) {
    this.secret = accounts.auth.options.secret;
    this.handleAuth = toNodeHandler(accounts.auth);
  }

  async admit(exchange: Exchange): Promise<Member | Refusal | "answered" | "public"> {
    const { url, request, response } = exchange;
    if (url.pathname.startsWith(`${AUTH_PATH}/`)) return this.serveAuth(exchange);
    const token = url.pathname === JOIN_PATH && url.searchParams.get("token");
    if (token) {
      // As a cookie it stays out of the address bar, and comes back from a trip to the identity provider.
      const options = { httpOnly: true, sameSite: "lax", path: "/", secure: this.isProxied } as const;
      return redirect(exchange, JOIN_PATH, serialize(INVITATION_COOKIE, token, options));
    }
    if (request.method === "GET" && PUBLIC_FILES.test(url.pathname)) return "public";

    const { member, cookies } = await this.accounts.identify(request.headers);
    if (cookies.length > 0) response.setHeader("set-cookie", cookies);
    if (member) return member;
    if (request.headers.authorization)
      return {
        status: 401,
        message:
          "The server doesn't take this API key: sign in to the dashboard, and make a new one if it still fails.",
      };
    if (url.pathname.startsWith("/api/")) return { status: 401, message: "You are not signed in." };
    const next = url.pathname === "/" ? "" : `?${new URLSearchParams({ next: url.pathname + url.search }).toString()}`;
    return redirect(exchange, SIGN_IN_PATH + next);
  }

  sessionOf(caller: Caller | Member): string | null {
    return "sessionId" in caller ? (caller.sessionId ?? null) : null;
  }

  isSignedIn(session: string): Promise<boolean> {
    return this.accounts.isSignedIn(session);
  }

  private async serveAuth({ url, request, response }: Exchange): Promise<"answered"> {
    const { database, signOn } = this.accounts;
    const { headers } = request;
    const route = `${request.method} ${url.pathname}`;
    const invited = (): Promise<Invitation | null> =>
      findInvitation(database, parse(headers.cookie ?? "")[INVITATION_COOKIE]);
    const answer = (status: number, body: SignInOptions | { message: string }): "answered" => {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
      return "answered";
    };
    response.setHeader("cache-control", "no-store");

    if (route === `GET ${AUTH_PATH}/door`) {
      const invitation = await invited();
      return answer(200, {
        singleSignOn: signOn !== null,
        invitation: invitation && { email: invitation.email, role: invitation.role },
      });
    }
    if (!AUTH_ROUTES.includes(route)) return answer(404, { message: "There is no such route." });
    if (request.method === "POST" && !(Number(headers["content-length"]) <= MOST_AUTH_BYTES))
      return answer(413, { message: "The request is too large, or doesn't give its length." });
    // Check this before better-auth does anything: it would tell a stranger whether an address has an account.
    if (route === SIGN_UP && !(await invited()))
      return answer(403, { message: "You need an invitation: ask an admin for a link." });

    const forwarded = this.isProxied ? headers["x-forwarded-for"]?.toString().split(",").at(-1) : undefined;
    headers[CLIENT_HEADER] = forwarded?.trim() ?? request.socket.remoteAddress;
    const leaving = ENDS_SESSIONS.includes(route) ? (await this.accounts.identify(headers)).member : null;
    await this.handleAuth(request, response);
    if (leaving && response.statusCode === 200) await notify(database, { kind: "access", userId: leaving.userId });
    return "answered";
  }
}
