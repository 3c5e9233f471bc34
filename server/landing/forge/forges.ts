import type { Config } from "../../config/config";
import { proxyFor } from "../../config/proxy";
import type { ForgeRepository, ForgeSite } from "../../core/model/forge";
import type { Clock } from "../../system/clock";
import { ForgeError, type Forge } from "./forge";
import type { ForgeLine } from "./line";
import { keyNameOf } from "./sites";
import type { ForgeToken } from "./token";

/** A login is a program to start, and may be a keyring to unlock. */
const LOGIN_LASTS_MS = 60_000;

interface Connection {
  token: string;
  line: ForgeLine;
  /** By the repository's path. */
  clients: Map<string, Promise<Forge>>;
}

/** A process's connections to forges. The token is looked up at each use, so a new one counts at once. */
export class Forges {
  private readonly connections = new Map<string, Connection>();
  private readonly logins = new Map<string, { found: ForgeToken; at: number }>();

  constructor(
    private readonly config: Config,
    private readonly clock: Clock,
  ) {}

  async tokenFor(site: ForgeSite): Promise<ForgeToken> {
    const { givenToken, howToGiveToken, tokenOfLogin } = await import("./token");
    const known = this.logins.get(site.url);
    const found =
      givenToken(this.config, site) ?? (known && this.clock.now() - known.at < LOGIN_LASTS_MS && known.found);
    if (found) return found;
    const login = await tokenOfLogin(this.config.env, site);
    if (!login) throw new ForgeError("token", howToGiveToken(this.config.env, site));
    this.logins.set(site.url, { found: login, at: this.clock.now() });
    return login;
  }

  async open(repository: ForgeRepository): Promise<Forge> {
    const { token } = await this.tokenFor(repository);
    const [line, { openForge }] = await Promise.all([this.newLine(repository, token), import("./open")]);
    const known = this.connections.get(keyNameOf(repository));
    const connection: Connection = known?.token === token ? known : { token, line, clients: new Map() };
    this.connections.set(keyNameOf(repository), connection);
    const client = connection.clients.get(repository.path) ?? openForge(repository, connection.line);
    connection.clients.set(repository.path, client);
    return client;
  }

  /** With a token that is only being tried, and is kept nowhere. */
  async tryOut<T>(repository: ForgeRepository, token: string, use: (forge: Forge) => Promise<T>): Promise<T> {
    const [line, { openForge }] = await Promise.all([this.newLine(repository, token), import("./open")]);
    return use(await openForge(repository, line)).finally(() => line.close());
  }

  /** The requests with the present token that the forge has counted against its allowance. */
  counted(site: ForgeSite): number {
    return this.connections.get(keyNameOf(site))?.line.counted ?? 0;
  }

  close(): void {
    for (const { line } of this.connections.values()) line.close();
  }

  private async newLine({ kind, url }: ForgeSite, token: string): Promise<ForgeLine> {
    const { ForgeLine } = await import("./line");
    const { config, clock } = this;
    return new ForgeLine({ site: { kind, url }, token, clock, proxyFor: (address) => proxyFor(config.env, address) });
  }
}
