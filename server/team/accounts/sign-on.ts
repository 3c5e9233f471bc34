import { setTimeout as sleep } from "node:timers/promises";
import { refreshAccessToken } from "@better-auth/core/oauth2";
import { symmetricDecrypt, symmetricEncrypt } from "better-auth/crypto";
import type { GenericOAuthConfig } from "better-auth/plugins/generic-oauth";
import { z } from "zod";
import { variable, type Environment } from "../../config/environment";
import { messageOf, UserFacingError } from "../../core/base/errors";
import type { Account } from "../../store/generated/postgres/client";
import { notify } from "../../store/postgres/channel";
import type { TeamDatabase } from "../../store/postgres/database";
import { isVouchedFor, SIGN_ON_PROVIDER } from "./standing";

const VARIABLES = ["HOLDPOINT_OIDC_ISSUER", "HOLDPOINT_OIDC_CLIENT_ID", "HOLDPOINT_OIDC_CLIENT_SECRET"];
/** Someone who sends no request may still have a page or a run open. */
const ASK_AFTER_MS = { request: 60_000, idle: 5 * 60_000 };
const PATIENCE_MS = 3000;
const MOST_AT_A_BEAT = 10;

const Discovery = z.object({ token_endpoint: z.url(), scopes_supported: z.array(z.string()).default([]) });
const Refusal = z.object({ error: z.string() });

interface SignOnSettings {
  discoveryUrl: string;
  clientId: string;
  clientSecret: string;
}

export function signOnSettings(env: Environment): SignOnSettings | null {
  const [issuer, clientId, clientSecret] = VARIABLES.map((name) => variable(env, name));
  if (!issuer && !clientId && !clientSecret) return null;
  if (!issuer || !URL.canParse(issuer) || !clientId || !clientSecret)
    throw new UserFacingError(
      "environment",
      `Single sign-on needs all of ${VARIABLES.join(", ")}, and the issuer is a URL.`,
    );
  return { discoveryUrl: `${issuer.replace(/\/+$/, "")}/.well-known/openid-configuration`, clientId, clientSecret };
}

/** A team's OpenID Connect provider. Whether a person is still there is asked by using their refresh token. */
export class SignOnProvider {
  private discovered: z.infer<typeof Discovery> | undefined;

  constructor(
    private readonly database: TeamDatabase,
    private readonly settings: SignOnSettings,
    /** What better-auth encrypts the tokens with. */
    private readonly key: string,
  ) {}

  get config(): GenericOAuthConfig {
    return {
      ...this.settings,
      providerId: SIGN_ON_PROVIDER,
      scopes: ["openid", "email", "profile"],
      // Google gives a refresh token for this, where others want a scope.
      accessType: "offline",
      requireIdTokenVerification: true,
      disableProviderLogout: true,
    };
  }

  /** Some providers refuse a scope that they don't list. */
  async furtherScopes(): Promise<string[]> {
    const { scopes_supported: scopes = [] } = await this.discover().catch(() => ({ scopes_supported: [] }));
    return scopes.filter((scope) => scope === "offline_access");
  }

  /** True also for someone who has a password, and no account there. */
  async vouchesFor(userId: string): Promise<boolean> {
    const where = { userId, providerId: SIGN_ON_PROVIDER };
    const account = await this.database.account.findFirst({ where });
    if (!account) return true;
    const isDue = account.refreshToken && (account.askedAt?.getTime() ?? 0) < Date.now() - ASK_AFTER_MS.request;
    if (!isDue) return isVouchedFor(account);
    await this.askBriefly(account);
    return (await this.database.account.findMany({ where })).some(isVouchedFor);
  }

  async askAboutIdle(): Promise<void> {
    const due = [{ askedAt: null }, { askedAt: { lt: new Date(Date.now() - ASK_AFTER_MS.idle) } }];
    const accounts = await this.database.account.findMany({
      where: { providerId: SIGN_ON_PROVIDER, refreshToken: { not: null }, OR: due },
      take: MOST_AT_A_BEAT,
    });
    await Promise.all(accounts.map((account) => this.askBriefly(account)));
  }

  /** A slow provider holds nobody up. Its answer still counts when it comes. */
  private async askBriefly(account: Account): Promise<void> {
    const asked = this.ask(account).catch((error: unknown) =>
      console.warn(
        `The sign-on provider could not be asked: ${Refusal.safeParse(error).data?.error ?? messageOf(error)}`,
      ),
    );
    await Promise.race([asked, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  private async ask({ id, userId, askedAt, refreshToken }: Account): Promise<void> {
    const { database, key, settings } = this;
    // A refresh token may work only once, so of all the team's processes one gets to use it.
    const turn = await database.account.updateMany({ where: { id, askedAt }, data: { askedAt: new Date() } });
    if (turn.count === 0 || !refreshToken) return;
    // If the person has signed in anew meanwhile, the answer is about a token that no longer matters.
    const where = { id, refreshToken };
    try {
      const { refreshToken: next } = await refreshAccessToken({
        refreshToken: await symmetricDecrypt({ key, data: refreshToken }),
        options: settings,
        tokenEndpoint: (await this.discover()).token_endpoint,
      });
      const stored = next ? await symmetricEncrypt({ key, data: next }) : refreshToken;
      await database.account.updateMany({ where, data: { refreshToken: stored, updatedAt: new Date() } });
    } catch (error) {
      if (Refusal.safeParse(error).data?.error !== "invalid_grant") throw error;
      await database.$transaction(async (transaction) => {
        const data = { refreshToken: null, updatedAt: new Date(0) };
        if ((await transaction.account.updateMany({ where, data })).count === 0) return;
        await transaction.session.deleteMany({ where: { userId } });
        await transaction.invitation.deleteMany({ where: { invitedBy: userId } });
        await notify(transaction, { kind: "access", userId });
      });
    }
  }

  private async discover(): Promise<z.infer<typeof Discovery>> {
    if (this.discovered) return this.discovered;
    const response = await fetch(this.settings.discoveryUrl, { signal: AbortSignal.timeout(PATIENCE_MS) });
    this.discovered = Discovery.parse(await response.json());
    return this.discovered;
  }
}
