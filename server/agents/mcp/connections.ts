import type { McpServer } from "../../core/model/mcp";
import { unlessAborted } from "../../system/unless-aborted";
import type { Machine } from "../../workspace/machine";
import type { McpConnection } from "./connect";

const IDLE_LIMIT_MS = 30 * 60_000;

interface Entry {
  owner: string;
  opening: Promise<McpConnection>;
  /** Gives up a start that is under way. */
  stop: AbortController;
  idleTimer?: NodeJS.Timeout;
}

/** Each run has servers of its own. They stay while it waits for a person, since a server may keep state between calls. */
export class McpConnections {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly machine: Pick<Machine, "home" | "env">) {}

  /** Throws a sentence. A server that has failed is started afresh the next time. */
  async use<T>(
    { owner, repository, server }: { owner: string; repository: string; server: McpServer },
    signal: AbortSignal | undefined,
    work: (connection: McpConnection) => Promise<T>,
  ): Promise<T> {
    const key = JSON.stringify([owner, repository, server]);
    const entry = this.entries.get(key) ?? this.open(key, owner, repository, server);
    clearTimeout(entry.idleTimer);
    let connection: McpConnection | undefined;
    try {
      await unlessAborted(entry.opening, signal);
      connection = await entry.opening;
      return connection.hide(await work(connection));
    } catch (error) {
      signal?.throwIfAborted();
      const { isAnswer } = await import("./connect");
      if (!connection || !isAnswer(error)) await this.drop(key);
      throw connection ? new Error(connection.explain(error), { cause: error }) : error;
    } finally {
      if (this.entries.get(key) === entry)
        entry.idleTimer = setTimeout(() => void this.drop(key), IDLE_LIMIT_MS).unref();
    }
  }

  async release(owner: string): Promise<void> {
    await Promise.all([...this.entries].map(async ([key, entry]) => entry.owner === owner && this.drop(key)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.entries.keys()].map((key) => this.drop(key)));
  }

  private open(key: string, owner: string, repository: string, server: McpServer): Entry {
    const stop = new AbortController();
    // Most projects have no server, and shouldn't wait for the SDK to load.
    const opening = import("./connect").then(({ connect }) => connect(server, repository, this.machine, stop.signal));
    opening.catch(() => undefined);
    const entry = { owner, opening, stop };
    this.entries.set(key, entry);
    return entry;
  }

  private async drop(key: string): Promise<void> {
    const entry = this.entries.get(key);
    this.entries.delete(key);
    clearTimeout(entry?.idleTimer);
    entry?.stop.abort();
    await (await entry?.opening.catch(() => null))?.close();
  }
}
