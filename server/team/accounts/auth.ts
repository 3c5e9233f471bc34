import { apiKey } from "@better-auth/api-key";
import { prismaAdapter } from "better-auth/adapters/prisma";
import { APIError, createAuthMiddleware } from "better-auth/api";
import { betterAuth } from "better-auth/minimal";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { z } from "zod";
import type { TeamDatabase } from "../../store/postgres/database";
import { findInvitation, INVITATION_COOKIE, useUp } from "./invitations";
import type { SignOnProvider } from "./sign-on";

export const AUTH_PATH = "/api/auth";
/** The server sets it on each request. Limits on guessing passwords count by it. */
export const CLIENT_HEADER = "x-holdpoint-client";

const GUESSES = { window: 60, max: 10 };

/** A name goes into commits, where git takes no line break or angle bracket, and none that is only punctuation. */
function plainName(name: string): string | null {
  const plain = name
    .replace(/[<>\p{Cc}\p{Bidi_Control}\s]+/gu, " ")
    .trim()
    .slice(0, 100);
  return /[\p{L}\p{N}]/u.test(plain) ? plain : null;
}

const HasName = z.object({ name: z.string().refine(plainName) });

export interface AuthOptions {
  /** The address that people use. */
  url: string;
  secret: string;
  signOn: SignOnProvider | null;
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- better-auth derives it from the options
export function createAuth(database: TeamDatabase, { url, secret, signOn }: AuthOptions) {
  return betterAuth({
    baseURL: url,
    basePath: AUTH_PATH,
    secret,
    database: prismaAdapter(database, { provider: "postgresql" }),
    telemetry: { enabled: false },
    logger: { level: "error", log: (_level, message, ...details: unknown[]) => console.warn(message, ...details) },
    // The HTTP handler has already checked that a request's origin is this server, under any of its names.
    trustedOrigins: (request) => [request?.headers.get("origin")],
    advanced: { cookiePrefix: "holdpoint", ipAddress: { ipAddressHeaders: [CLIENT_HEADER] } },
    rateLimit: {
      enabled: true,
      customRules: {
        "/sign-in/email": GUESSES,
        "/change-password": GUESSES,
        "/sign-in/social": false,
        "/sign-up/email": false,
      },
    },
    onAPIError: { errorURL: "/sign-in" },
    emailAndPassword: { enabled: true, minPasswordLength: 10 },
    // Linking is off: anyone who could claim an address at the provider would otherwise get its account here.
    account: { accountLinking: { enabled: false }, encryptOAuthTokens: true },
    user: { additionalFields: { role: { type: "string", input: false, required: false } } },
    plugins: [
      apiKey({ defaultPrefix: "hp_", enableMetadata: true, maximumNameLength: 100, rateLimit: { enabled: false } }),
      genericOAuth({ config: signOn ? [signOn.config] : [] }),
    ],
    hooks: {
      before: createAuthMiddleware(async ({ path, body }) => {
        if (path === "/sign-up/email" && !HasName.safeParse(body).success)
          throw new APIError("BAD_REQUEST", { code: "no_name", message: "Give your name." });
        return signOn && path === "/sign-in/social"
          ? { context: { body: { scopes: await signOn.furtherScopes() } } }
          : undefined;
      }),
    },
    databaseHooks: {
      user: {
        create: {
          // Every way to an account comes through here.
          async before(user, context) {
            const invitation = await findInvitation(database, context?.getCookie(INVITATION_COOKIE));
            if (invitation?.email && invitation.email !== user.email.toLowerCase())
              throw new APIError("FORBIDDEN", {
                code: "other_address",
                message: `The invitation is for ${invitation.email}.`,
              });
            if (!invitation || !(await useUp(database, invitation)))
              throw new APIError("FORBIDDEN", {
                code: "not_invited",
                message: "You need an invitation: ask an admin for a link.",
              });
            // An identity provider may give no name, and there is no form in which to ask for one.
            const name = plainName(user.name) ?? user.email;
            return { data: { ...user, name, image: null, role: invitation.role } };
          },
        },
      },
    },
  });
}

export type Auth = ReturnType<typeof createAuth>;
