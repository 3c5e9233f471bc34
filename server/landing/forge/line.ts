import { HIDDEN } from "../../config/secrets";
import type { ForgeSite } from "../../core/model/forge";
import type { Clock } from "../../system/clock";
import { exchange, type Answer, type Exchange } from "./exchange";
import { endless, faultOf, MOST_PAGES } from "./faults";
import { ForgeError } from "./forge";
import { KnownAnswers } from "./known-answers";
import { RateLimit } from "./rate-limit";

export interface LineOptions {
  site: ForgeSite;
  token: string;
  /** The proxy for an address, or null. */
  proxyFor: (address: string) => string | null;
  clock: Clock;
  /** How long one request may take. */
  patienceMs?: number;
}

export interface Download extends Pick<Exchange, "mostBytes" | "keepsEnd"> {
  /** Even at the API's origin, it is asked for without the token. */
  isAnonymous?: boolean;
}

const PATIENCE_MS = 60_000;
const MOST_ANSWER_BYTES = 20 * 1024 ** 2;
const MOST_LOG_BYTES = 1024 ** 2;
const MOST_REDIRECTS = 5;
/** Hiding anything shorter would spoil ordinary words, and no forge makes such a token. */
const SHORTEST_TOKEN = 8;

/** With no slash at its end. */
export function apiAddress({ kind, url }: ForgeSite): string {
  if (kind !== "github") return `${url}/api/${kind === "gitlab" ? "v4" : "v1"}`;
  const { hostname } = new URL(url);
  return /^(github\.com|[^.]+\.ghe\.com)$/.test(hostname) ? `https://api.${hostname}` : `${url}/api/v3`;
}

/** The one way to a forge's API, which all of its repositories share. */
export class ForgeLine {
  /** The requests so far that the forge counts against its allowance. */
  counted = 0;
  readonly api: string;
  /** For messages. */
  readonly host: string;
  private readonly origin: string;
  private readonly known = new KnownAnswers();
  private readonly limit: RateLimit;
  private readonly closing = new AbortController();

  constructor(readonly options: LineOptions) {
    this.api = apiAddress(options.site);
    this.origin = new URL(this.api).origin;
    this.host = new URL(options.site.url).host;
    this.limit = new RateLimit(this.host, options.clock);
  }

  /** For the forges' libraries. It adds the token, and throws a `ForgeError` for any answer but a good one. */
  readonly fetch = async (address: string | URL, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(address);
    if (url.origin !== this.origin) throw new ForgeError("refused", `${url.host} is not the API of ${this.host}.`);
    const method = init.method ?? "GET";
    const headers = Object.fromEntries(new Headers(init.headers));
    const key = `${headers.accept} ${url.href}`;
    const isKept = method === "GET" && headers["cache-control"] !== "no-cache";
    const known = isKept ? this.known.get(key) : undefined;
    if (known) headers["if-none-match"] = known.etag;
    const body = typeof init.body === "string" ? init.body : undefined;

    let answer = await this.follow({ url, method, headers, body, mostBytes: MOST_ANSWER_BYTES }, false);
    if (known && answer.status === 304) answer = known.answer;
    else if (isKept) this.known.keep(key, url, answer);
    return this.responseOf(url, answer);
  };

  /** A file, which the forge may hand on to its storage at another origin. Only the API's origin gets the token. */
  async download(address: string, { isAnonymous, ...limits }: Download): Promise<Answer> {
    return this.follow({ url: new URL(address), method: "GET", headers: {}, ...limits }, true, isAnonymous);
  }

  /** The end of a log at this route of the API. */
  async log(route: string): Promise<string> {
    const { bytes } = await this.download(`${this.api}/${route}`, { mostBytes: MOST_LOG_BYTES, keepsEnd: true });
    const text = this.textOf(bytes);
    // The cut may have gone through a character, or through the token.
    return bytes.length < MOST_LOG_BYTES ? text : text.replace(/^[^\n]{0,2000}\n?/, "");
  }

  /** Ends the requests and the waits that are under way. */
  close(): void {
    this.closing.abort(new ForgeError("outage", `Holdpoint closed its connection to ${this.host}. Try again.`));
  }

  private async follow(first: Exchange, mayLeave: boolean, isAnonymous = false): Promise<Answer> {
    let { url } = first;
    // Once another host has had a say in where this goes, the token stays behind, even if that is back to the API.
    let isHome = !isAnonymous;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      isHome &&= url.origin === this.origin;
      const request = { ...first, url };
      const answer = await (isHome ? this.sendWithToken(request) : this.send(request));
      const location = answer.headers.get("location");
      if (answer.status < 300 || answer.status === 304) return answer;
      if (answer.status >= 400 || !location)
        throw faultOf({ ...this.options.site, request, answer, text: this.textOf(answer.bytes), hadToken: isHome });

      const next = URL.parse(location, url.href);
      const isSafe = next && !next.username && [url.protocol, "https:"].includes(next.protocol);
      if (!isSafe || (!mayLeave && next.origin !== this.origin))
        throw new ForgeError(
          "refused",
          `${this.host} redirects to ${this.hide(next?.origin ?? "no address")}, where the token may not go. ` +
            "If the forge has moved, put its new address in the remote and in HOLDPOINT_FORGE.",
        );
      if (first.method !== "GET" && answer.status < 307)
        throw new ForgeError("refused", `${this.host} says that the repository has moved. Update the remote.`);
      url = next;
    }
    throw new ForgeError("outage", `${this.host} redirects without end. Check the forge's address.`);
  }

  private async sendWithToken(request: Exchange): Promise<Answer> {
    const { token } = this.options;
    // Node's own complaint about such a header would quote it.
    if (/[^!-~]/.test(token))
      throw new ForgeError("token", `The token for ${this.host} has a space or an odd character. Copy it again.`);
    const headers = { ...request.headers, ...(token && { authorization: `Bearer ${token}` }) };
    for (let tries = 1; ; tries++) {
      await this.limit.waitOut(this.closing.signal);
      const answer = await this.send({ ...request, headers });
      if (answer.status !== 304) this.counted++;
      // A request that met the limit was not carried out, so even a write can be repeated.
      if (!this.limit.isMetBy(answer, tries)) return answer;
    }
  }

  private send(request: Exchange): Promise<Answer> {
    const { proxyFor, patienceMs = PATIENCE_MS } = this.options;
    return exchange(request, { proxy: proxyFor(request.url.href), patienceMs, signal: this.closing.signal });
  }

  private responseOf(url: URL, { status, headers, bytes }: Answer): Response {
    const passed = new Headers([...headers].map(([name, value]): [string, string] => [name, this.hide(value)]));
    passed.delete("link");
    const next = this.nextPage(url, headers.get("link") ?? "");
    if (next) passed.set("link", `<${next.href}>; rel="next"`);
    const response = new Response(bytes.length > 0 ? this.textOf(bytes) : null, { status, headers: passed });
    // Octokit reads it on the last page of a list.
    return Object.defineProperty(response, "url", { value: url.href });
  }

  /** A forge behind a proxy may know itself by another name. Only the query is taken from its link, so pages stay here. */
  private nextPage(url: URL, links: string): URL | null {
    const given = /<([^<>]+)>;\s*rel="next"/.exec(links)?.[1];
    if (!given) return null;
    const next = new URL(url);
    next.search = URL.parse(given, url.href)?.search ?? url.search;
    if (next.href !== url.href && !(Number(next.searchParams.get("page")) > MOST_PAGES)) return next;
    throw endless(this.host);
  }

  private textOf(bytes: Buffer): string {
    return this.hide(bytes.toString());
  }

  private hide(text: string): string {
    const { token } = this.options;
    return token.length < SHORTEST_TOKEN ? text : text.replaceAll(token, HIDDEN);
  }
}
