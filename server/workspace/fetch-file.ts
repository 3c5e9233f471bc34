import type { Response } from "undici";
import type { Environment } from "../config/environment";
import { proxyFor } from "../config/proxy";
import { messageOf } from "../core/base/errors";

const SILENCE = { headersTimeout: 30_000, bodyTimeout: 60_000 };

/** Downloads through the user's proxy, and hands the answer to `read`. An error names the address, without its password. */
export async function fetchFile<T>(
  env: Environment,
  address: string,
  signal: AbortSignal | undefined,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("the mirror's address must start with https://");
  const login = url.username && `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  url.username = url.password = "";
  const undici = await import("undici");
  const proxy = proxyFor(env, url.href);
  const dispatcher = proxy ? new undici.ProxyAgent({ ...SILENCE, uri: proxy }) : new undici.Agent(SILENCE);
  try {
    const headers = login ? { authorization: `Basic ${Buffer.from(login).toString("base64")}` } : undefined;
    const response = await undici.fetch(url, { dispatcher, signal, headers });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await read(response);
  } catch (error) {
    signal?.throwIfAborted();
    // fetch itself says only "fetch failed" or "terminated".
    const cause = (error instanceof TypeError && error.cause ? messageOf(error.cause) : "") || messageOf(error);
    throw new Error(`downloading ${url.href} failed: ${cause}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}
