import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { parse, serialize } from "cookie";

const COOKIE_LIFETIME_S = 90 * 24 * 60 * 60;

export interface Refusal {
  status: 401 | 403;
  message: string;
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || host.startsWith("127.");
}

/** Decides who may use the server. */
export class Access {
  private readonly names: string[];
  private readonly session: string;
  private readonly cookieName: string;

  constructor(
    private readonly token: string,
    host: string,
  ) {
    this.names = ["localhost", host, ...(isLoopback(host) ? [] : [hostname()])].map((name) => name.toLowerCase());
    this.session = createHmac("sha256", token).update("session").digest("base64url");
    // Browsers share cookies among ports, so each data folder needs a name of its own.
    this.cookieName = `holdpoint-${createHmac("sha256", token).update("name").digest("hex").slice(0, 8)}`;
  }

  /** Stops other web sites: a foreign Host is DNS rebinding, and a foreign Origin is a forged request. */
  refuseForeign({ headers }: IncomingMessage): Refusal | null {
    const address = URL.parse(`http://${headers.host}`);
    const name = address?.hostname.replace(/^\[|\]$/g, "") ?? "";
    if (!isIP(name) && !this.names.includes(name)) {
      return {
        status: 403,
        message:
          "Holdpoint doesn't answer to this host name: use the address that it printed, or start it with --host.",
      };
    }
    if (headers.origin !== undefined && URL.parse(headers.origin)?.host !== address?.host) {
      return { status: 403, message: "Holdpoint doesn't take requests from other web sites." };
    }
    return null;
  }

  refuseStranger({ headers }: IncomingMessage): Refusal | null {
    const bearer = /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
    if (this.isToken(bearer) || sameSecret(parse(headers.cookie ?? "")[this.cookieName], this.session)) return null;
    return { status: 401, message: "You are not signed in: open the link that Holdpoint printed when it started." };
  }

  isToken(given: string | null | undefined): boolean {
    return sameSecret(given, this.token);
  }

  /** What the link's token is exchanged for, so that it stays out of the address bar and out of scripts' reach. */
  get cookie(): string {
    return serialize(this.cookieName, this.session, {
      httpOnly: true,
      sameSite: "lax",
      path: "/",
      maxAge: COOKIE_LIFETIME_S,
    });
  }
}

function sameSecret(given: string | null | undefined, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return typeof given === "string" && timingSafeEqual(digest(given), digest(expected));
}
