import { z } from "zod";
import { duration } from "../../core/base/duration";
import { megabytes } from "../../core/base/size-limits";
import { fetchThrough } from "../../system/fetch-through";
import { ForgeError } from "./forge";

export interface Exchange {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | undefined;
  mostBytes: number;
  /** A longer answer loses its start, and is not refused. */
  keepsEnd?: boolean;
}

export interface Answer {
  status: number;
  headers: Headers;
  bytes: Buffer;
}

interface Terms {
  proxy: string | null;
  patienceMs: number;
  signal: AbortSignal;
}

const SystemFault = z.object({ cause: z.object({ code: z.string().regex(/^\w+$/) }) });

/** One request and its whole answer, within limits of time and size. It follows no redirect. */
export async function exchange(request: Exchange, { proxy, patienceMs, signal }: Terms): Promise<Answer> {
  const { url, method, headers, body } = request;
  const send = await fetchThrough(proxy);
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), patienceMs);
  try {
    const response = await send(url, {
      method,
      headers: { ...headers, "user-agent": "Holdpoint" },
      body,
      redirect: "manual",
      signal: AbortSignal.any([signal, late.signal]),
    });
    return { status: response.status, headers: response.headers, bytes: await bytesOf(response, request) };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ForgeError) throw error;
    if (late.signal.aborted)
      throw new ForgeError("outage", `${url.host} gave no answer within ${duration(patienceMs)}. Try again later.`);
    throw unreachable(url, proxy, SystemFault.safeParse(error).data?.cause.code);
  } finally {
    clearTimeout(timer);
  }
}

async function bytesOf({ body }: Response, { url, mostBytes, keepsEnd }: Exchange): Promise<Buffer> {
  let chunks: Uint8Array[] = [];
  let size = 0;
  const end = (): Buffer => Buffer.concat(chunks).subarray(-mostBytes);
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > mostBytes && !keepsEnd)
      throw new ForgeError("refused", `${url.host} sent more than ${megabytes(mostBytes)}, which is the limit.`);
    if (size > 2 * mostBytes) [chunks, size] = [[end()], mostBytes];
  }
  return end();
}

function unreachable({ host }: URL, proxy: string | null, code: string | undefined): ForgeError {
  const remedy = /CERT|SIGNATURE/.test(code ?? "")
    ? "If its certificate is from your own authority, name that one's file in NODE_EXTRA_CA_CERTS."
    : `Check the network${proxy ? " and the proxy" : ""}, or try again later.`;
  return new ForgeError("outage", `The connection to ${host} failed${code ? ` (${code})` : ""}. ${remedy}`);
}
