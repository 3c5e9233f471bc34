import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isTrackedEnvelope } from "@trpc/server";
import { z } from "zod";
import type { Message } from "../store/postgres/channel";
import { appRouter } from "./router";
import type { Context } from "./trpc";

export const WATCH_PROCEDURE = "runs.watch";

// Pings let a page notice a dead connection, and keep proxies from closing a quiet one.
const PING_MS = 5000;
const CLIENT_OPTIONS = { reconnectAfterInactivityMs: 3 * PING_MS };

const Input = z.object({ cursors: z.string() });

/**
 * Serves the subscription in the frames that tRPC's client reads. tRPC's own writer passes each update through three
 * web streams in several pieces, which with a hundred viewers takes far longer than storing the event.
 */
export async function serveLiveStream(
  context: Context,
  input: string | null,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const closed = new AbortController();
  const { signal } = closed;
  response.once("close", () => closed.abort());
  const { caller, team } = context;
  const onMessage = (message: Message): void => {
    if (message.kind === "access" && "userId" in caller && message.userId === caller.userId) closed.abort();
  };
  team?.channel.on("message", onMessage);
  response.once("close", () => team?.channel.off("message", onMessage));
  const lastEventId = request.headers["last-event-id"]?.toString();
  const subscribe = async (): Promise<AsyncIterable<unknown>> =>
    appRouter.createCaller(context, { signal }).runs.watch({ ...Input.parse(JSON.parse(input ?? "")), lastEventId });
  const updates = await subscribe().catch(() => null);
  if (!updates) return void response.writeHead(400).end("The stream's input must name its cursors.");

  response.writeHead(200, {
    "content-type": "text/event-stream",
    "cache-control": "no-store",
    "x-accel-buffering": "no",
  });
  response.write(`event: connected\ndata: ${JSON.stringify(CLIENT_OPTIONS)}\n\n`);
  const pings = setInterval(() => response.write("event: ping\ndata: \n\n"), PING_MS);
  try {
    for await (const update of updates) {
      if (!isTrackedEnvelope(update)) continue;
      const [id, data] = update;
      if (!response.write(`data: ${JSON.stringify(data)}\nid: ${id}\n\n`)) await once(response, "drain", { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    clearInterval(pings);
  }
  // The client connects again, and so is asked again who it is.
  response.end();
}
