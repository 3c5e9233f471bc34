import type { Update } from "@/server/store/follow";
import { client } from "./api";

const HEARTBEAT_MS = 5000;
/** Browsers slow a hidden tab's timers to one a minute. */
const LONGEST_SILENCE_MS = { visible: 15_000, hidden: 150_000 };
const RETRY_MS = 3000;
/** An old stream closes this long after its replacement has connected, or at the latest after `longest`. */
const OVERLAP_MS = { afterConnecting: 1000, longest: 15_000 };

interface Stream {
  connected: boolean;
  close: () => void;
}

interface Want {
  runId: string;
  after: number;
}

export type FeedEvent = { kind: "update"; update: Update } | { kind: "connection"; connected: boolean };

type Message =
  | FeedEvent
  | { kind: "claim"; rank: number }
  | { kind: "heartbeat" }
  | { kind: "want"; tab: number; wants: Want[] }
  | { kind: "leave"; tab: number; led: boolean };

/**
 * A browser allows six connections to a server, so a stream for each tab would starve the seventh. Instead the tab
 * that was shown last leads: it holds the one stream, for every run that any tab is watching, and passes it all on.
 */
export class Feed {
  private readonly tab = Math.random();
  private readonly channel = new BroadcastChannel("holdpoint-feed");
  private readonly listeners = new Set<(event: FeedEvent) => void>();
  private readonly wants = new Map<number, Want[]>();
  private rank = 0;
  private heardAt = Date.now();
  private stream: Stream | null = null;
  private retiring: Stream | null = null;
  private reopening: ReturnType<typeof setTimeout> | undefined;
  leads = false;

  constructor() {
    this.channel.onmessage = ({ data }: MessageEvent<Message>) => this.receive(data);
    document.addEventListener("visibilitychange", () => document.hidden || this.leads || this.claim());
    window.addEventListener("pageshow", ({ persisted }) => persisted && this.claim());
    window.addEventListener("pagehide", () => {
      this.channel.postMessage({ kind: "leave", tab: this.tab, led: this.leads } satisfies Message);
      this.stepDown();
      this.retiring?.close();
    });
    setInterval(() => {
      if (this.leads) this.channel.postMessage({ kind: "heartbeat" } satisfies Message);
      else if (Date.now() - this.heardAt > LONGEST_SILENCE_MS[document.visibilityState]) this.claim();
    }, HEARTBEAT_MS);
    this.claim();
  }

  listen(listener: (event: FeedEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Asks for a run's events after `after`. Some may come twice, when another tab is further behind. */
  watch(want: Want): () => void {
    this.shareWants([...this.ownWants(), want]);
    return () => this.shareWants(this.ownWants().filter((other) => other !== want));
  }

  private ownWants(): Want[] {
    return this.wants.get(this.tab) ?? [];
  }

  private shareWants(wants: Want[]): void {
    this.share({ kind: "want", tab: this.tab, wants });
  }

  private share(message: Message): void {
    this.channel.postMessage(message);
    this.receive(message);
  }

  private receive(message: Message): void {
    switch (message.kind) {
      case "claim":
        if (this.leads && this.rank > message.rank) return this.claim();
        this.rank = Math.max(this.rank, message.rank);
        this.stepDown();
        return this.shareWants(this.ownWants());
      case "want":
        this.wants.set(message.tab, message.wants);
        return message.wants.length > 0 ? this.reopen(0) : undefined;
      case "leave":
        this.wants.delete(message.tab);
        return message.led ? this.claim() : undefined;
      case "heartbeat":
        this.heardAt = Date.now();
        return;
      case "update":
        this.advance(message.update);
        return this.listeners.forEach((listener) => listener(message));
      case "connection":
        if (message.connected && this.retiring) setTimeout(this.retiring.close, OVERLAP_MS.afterConnecting);
        return this.listeners.forEach((listener) => listener(message));
    }
  }

  /** Keeps the cursors current, so that whichever tab leads next goes on from here. */
  private advance({ entries: batches }: Update): void {
    for (const { runId, entries } of batches) {
      const first = entries[0]?.seq ?? Infinity;
      const last = entries.at(-1)?.seq ?? 0;
      for (const want of [...this.wants.values()].flat()) {
        if (want.runId === runId && first <= want.after + 1) want.after = Math.max(want.after, last);
      }
    }
  }

  /** Of tabs that claim at once, the highest rank wins. */
  private claim(): void {
    if (!this.leads) this.rank = Math.floor(Math.max(this.rank + 1, Date.now())) + this.tab;
    this.leads = true;
    this.channel.postMessage({ kind: "claim", rank: this.rank } satisfies Message);
    this.reopen(0);
  }

  private stepDown(): void {
    this.leads = false;
    this.heardAt = Date.now();
    clearTimeout(this.reopening);
    this.retire();
  }

  /** Missed events can be fetched later, but missed notifications can't. So the old stream stays until the new one listens. */
  private retire(): void {
    const { stream } = this;
    this.stream = null;
    if (!stream?.connected) return stream?.close();
    this.retiring?.close();
    this.retiring = stream;
    setTimeout(stream.close, OVERLAP_MS.longest);
  }

  private reopen(delayMs: number): void {
    if (!this.leads) return;
    clearTimeout(this.reopening);
    this.reopening = setTimeout(() => this.open(), delayMs);
  }

  private open(): void {
    const cursors = new Map<string, number>();
    for (const { runId, after } of [...this.wants.values()].flat())
      cursors.set(runId, Math.min(after, cursors.get(runId) ?? after));
    // The first update of a connection says that the server is listening: from then on, nothing is missed.
    const stream: Stream = { connected: false, close: () => subscription.unsubscribe() };
    const report = (connected: boolean): void => {
      stream.connected = connected;
      if (stream === this.stream) this.share({ kind: "connection", connected });
    };
    this.retire();
    this.stream = stream;
    const subscription = client.runs.watch.subscribe(
      { cursors: [...cursors].map((cursor) => cursor.join(":")).join() },
      {
        onData: ({ data: update }) => {
          if (!stream.connected) report(true);
          this.share({ kind: "update", update });
        },
        onConnectionStateChange: ({ state, error }) => {
          if (state !== "connecting") return;
          if (error) report(false);
          stream.connected = false;
        },
        // The browser tries again by itself, except after a refusal.
        onError: () => {
          report(false);
          this.reopen(RETRY_MS);
        },
      },
    );
  }
}

let shared: Feed | undefined;

/** This tab's feed. Call it in effects only: there is none on the server. */
export function feed(): Feed {
  return (shared ??= new Feed());
}
