import type { ModelConnection } from "../../config/model-connection";
import { fetchThrough } from "../../system/fetch-through";

/** A provider's address, and what it takes to be let in. */
export type Server = Pick<ModelConnection, "provider" | "url" | "key" | "proxy">;

export function credentials({ provider, key }: Server): Record<string, string> {
  if (!key) return {};
  if (provider === "anthropic") return { "x-api-key": key, "anthropic-version": "2023-06-01" };
  return provider === "google" ? { "x-goog-api-key": key } : { authorization: `Bearer ${key}` };
}

const PATIENCE_MS = 3000;

/** What a server says about itself at one address. Many have no such route, so anything but JSON in good time is null. */
export async function lookUp(
  server: Server,
  address: string,
  { body, patienceMs = PATIENCE_MS }: { body?: object; patienceMs?: number } = {},
): Promise<unknown> {
  const send = await fetchThrough(server.proxy);
  try {
    const response = await send(address, {
      method: body ? "POST" : "GET",
      headers: { ...credentials(server), ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
      // A redirect would take the key along.
      redirect: "error",
      signal: AbortSignal.timeout(patienceMs),
    });
    const text = await response.text();
    return response.ok ? JSON.parse(text) : null;
  } catch {
    return null;
  }
}
