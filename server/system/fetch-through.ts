import type { Dispatcher } from "undici";

/** By proxy. Each holds a pool of connections. */
const dispatchers = new Map<string | null, Dispatcher>();

// Node gives up after five silent minutes, and a local model can take longer to read a prompt. Callers set their own limit.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };

/** Node's own `fetch` knows no proxies. */
export async function fetchThrough(proxy: string | null): Promise<typeof fetch> {
  const undici = await import("undici");
  const dispatcher =
    dispatchers.get(proxy) ?? (proxy ? new undici.ProxyAgent({ ...PATIENT, uri: proxy }) : new undici.Agent(PATIENT));
  dispatchers.set(proxy, dispatcher);
  const send: typeof undici.fetch = (input, init) => undici.fetch(input, { ...init, dispatcher });
  return send as unknown as typeof fetch;
}
