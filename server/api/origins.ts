import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";

export const UNENCRYPTED =
  "Other machines can reach this server, and it doesn't encrypt: put it behind HTTPS or a VPN.";

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || host.startsWith("127.");
}

/** Stops other web sites: a foreign Host is DNS rebinding, and a foreign Origin is a forged request. */
export class Origins {
  private readonly names: string[];

  constructor(
    host: string,
    /** Where a proxy in front of the server is reached. */
    private readonly publicUrl?: string,
  ) {
    const others = [...(isLoopback(host) ? [] : [hostname()]), ...(publicUrl ? [new URL(publicUrl).hostname] : [])];
    this.names = ["localhost", host, ...others].map((name) => name.toLowerCase());
  }

  /** Why the request is refused, or null. */
  whyForeign({ headers: { host, origin } }: IncomingMessage): string | null {
    const address = URL.parse(`http://${host}`);
    const name = address?.hostname.replace(/^\[|\]$/g, "") ?? "";
    if (!isIP(name) && !this.names.includes(name))
      return "Holdpoint doesn't answer to this host name: use the address that it printed, or start it with --host.";
    if (origin !== undefined && origin !== this.publicUrl && URL.parse(origin)?.host !== address?.host)
      return "Holdpoint doesn't take requests from other web sites.";
    return null;
  }
}
