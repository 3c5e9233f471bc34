import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { z } from "zod";
import { Status } from "../../core/run/events";
import { newId, type Transaction } from "../database";
import { Prisma } from "../generated/client";

/** A part of a line between two processes, for one of them alone. An empty one shows that its sender lives. */
const Piece = z.object({
  kind: z.literal("piece"),
  from: z.string(),
  line: z.string(),
  seq: z.int(),
  /** The name of what the line is to lead to. */
  opens: z.string().optional(),
  bytes: z.string().optional(),
  /** How many of the other side's pieces have been read. */
  taken: z.int().optional(),
  ends: z.enum(["writing", "both"]).optional(),
});
export type Piece = z.infer<typeof Piece>;

/** What processes tell each other. A message may be missed, so it only says to read the tables again. */
const Message = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("appended"),
    from: z.string(),
    runId: z.string(),
    seq: z.int(),
    status: Status,
    news: z.boolean(),
  }),
  z.object({ kind: z.literal("live"), runId: z.string(), text: z.string() }),
  z.object({ kind: z.literal("settings") }),
  z.object({ kind: z.literal("deleted") }),
  /** This person's role has changed, or one of their sessions or keys has been revoked. */
  z.object({ kind: z.literal("access"), userId: z.string() }),
  Piece,
]);
export type Message = z.infer<typeof Message>;

/** Only web processes listen on the second, which is the busier. */
const CHANNELS = { all: "holdpoint", live: "holdpoint_live" };
const RECONNECT_MS = 500;

/** The channel on which only the process with this address listens. */
export const channelOf = (address: string): string => `holdpoint_to_${address}`;

/** It is delivered when its transaction commits, and not if that fails. */
export function notification(message: Message): Prisma.Sql {
  const channel = message.kind === "live" ? CHANNELS.live : CHANNELS.all;
  return Prisma.sql`SELECT pg_notify(${channel}, ${JSON.stringify(message)})`;
}

export async function notify(transaction: Transaction, message: Message): Promise<void> {
  await transaction.$executeRaw(notification(message));
}

/** Listens for as long as the process runs. After `lost` it may miss anything, until `back`. */
export class Channel extends EventEmitter<{ message: [Message]; lost: []; back: [] }> {
  isListening = false;
  private readonly closing = new AbortController();
  private listening: Promise<void> | undefined;

  constructor(
    private readonly pool: pg.Pool,
    private readonly wants: { live: boolean },
    /** For a worker, its id. */
    readonly address = newId(),
  ) {
    super();
    this.setMaxListeners(0);
  }

  async open(): Promise<void> {
    this.listening = this.keepListening(await this.connect());
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.listening;
  }

  private async connect(): Promise<pg.PoolClient> {
    const client = await this.pool.connect();
    client.on("notification", ({ payload = "" }) => this.receive(payload));
    const channels = [CHANNELS.all, channelOf(this.address), ...(this.wants.live ? [CHANNELS.live] : [])];
    await client.query(channels.map((name) => `LISTEN ${name};`).join("")).catch((error: unknown) => {
      client.release(true);
      throw error;
    });
    return client;
  }

  private receive(payload: string): void {
    try {
      this.emit("message", Message.parse(JSON.parse(payload)));
    } catch (error) {
      console.error(error);
    }
  }

  private async keepListening(first: pg.PoolClient): Promise<void> {
    const { signal } = this.closing;
    for (let client: pg.PoolClient | null = first; ; client = await this.connect().catch(() => null)) {
      if (client) {
        this.isListening = true;
        if (client !== first) this.emit("back");
        // It rejects when the connection breaks, or the channel is closed.
        await once(client, "end", { signal }).catch(() => undefined);
        this.isListening = false;
        client.release(true);
        if (!signal.aborted) this.emit("lost");
      }
      await sleep(RECONNECT_MS, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
    }
  }
}
