import { randomUUID } from "node:crypto";
import { Duplex } from "node:stream";
import { channelOf, type Piece } from "./channel";
import type { Team } from "./team";

/** A notification holds under 8,000 bytes, and base64 takes four for three. */
const PIECE_BYTES = 5700;
/** How many pieces a sender may be ahead of its reader. */
const WINDOW = 128;
const BEAT_MS = 5000;
const MOST_SILENT_BEATS = 3;

type Content = Pick<Piece, "opens" | "bytes" | "taken" | "ends">;

/** A connection to another process, in notifications. These come in order but may be lost, and that breaks it. */
class Line extends Duplex {
  private sent = 0;
  private received = 0;
  /** How many pieces the other side has said that it has taken, and how many this side has said so of. */
  private takenThere = 0;
  private takenHere = 0;
  private whenTaken: (() => void) | null = null;
  private hasHeardEnd = false;
  private silentBeats = 0;
  private readonly beats = setInterval(() => this.beat(), BEAT_MS).unref();

  constructor(private readonly post: (content: Content & { seq: number }) => void) {
    super();
  }

  send(content: Content): void {
    this.post({ ...content, seq: this.sent++ });
  }

  hear({ seq, bytes, taken, ends }: Piece): void {
    this.silentBeats = 0;
    if (seq !== this.received++ || ends === "both") return this.hangUp();
    if (bytes && this.push(Buffer.from(bytes, "base64"))) this._read();
    if (ends === "writing") {
      this.hasHeardEnd = true;
      this.push(null);
    }
    this.takenThere = taken ?? this.takenThere;
    this.writeOn();
  }

  override _read(): void {
    if (this.received - this.takenHere < WINDOW / 2) return;
    this.takenHere = this.received;
    this.send({ taken: this.received });
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES)
      this.send({ bytes: chunk.toString("base64", at, at + PIECE_BYTES) });
    this.whenTaken = done;
    this.writeOn();
  }

  override _final(done: () => void): void {
    this.send({ ends: "writing" });
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearInterval(this.beats);
    if (!this.hasHeardEnd || !this.writableFinished) this.send({ ends: "both" });
    done(error);
  }

  /** What has arrived whole can still be read. */
  private hangUp(): void {
    if (this.hasHeardEnd && !this.readableEnded) this.once("end", () => this.destroy());
    else this.destroy();
  }

  private writeOn(): void {
    const done = this.whenTaken;
    if (!done || this.sent - this.takenThere > WINDOW) return;
    this.whenTaken = null;
    done();
  }

  private beat(): void {
    const isComplete = this.hasHeardEnd && this.writableFinished;
    if (isComplete) return;
    if (++this.silentBeats > MOST_SILENT_BEATS) this.destroy();
    else this.send({});
  }
}

/** This process's lines. They go through the database, which is all that a team's processes have in common. */
export class Lines {
  private readonly byId = new Map<string, Line>();
  private readonly outbox: { to: string; piece: Piece }[] = [];
  private sending: Promise<void> | null = null;

  /** With `accept`, it takes the lines that others open to it. */
  constructor(
    private readonly team: Team,
    private readonly accept?: (name: string, line: Duplex) => void,
  ) {
    team.channel
      .on("message", (message) => message.kind === "piece" && this.hear(message))
      .on("lost", () => this.breakAll());
  }

  /** A line to whatever the process at this address knows by this name. */
  open(address: string, name: string): Duplex {
    const line = this.add(randomUUID(), address);
    line.send({ opens: name });
    return line;
  }

  async close(): Promise<void> {
    this.breakAll();
    await this.sending;
  }

  private breakAll(): void {
    for (const line of this.byId.values()) line.destroy();
  }

  private add(id: string, to: string): Line {
    const line = new Line((content) => {
      this.outbox.push({ to, piece: { kind: "piece", from: this.team.channel.address, line: id, ...content } });
      this.sending ??= this.sendAll();
    });
    this.byId.set(id, line);
    return line.on("error", () => undefined).once("close", () => this.byId.delete(id));
  }

  private hear(piece: Piece): void {
    if (piece.opens !== undefined) this.accept?.(piece.opens, this.add(piece.line, piece.from));
    this.byId.get(piece.line)?.hear(piece);
  }

  /** One query at a time takes all that has gathered, which keeps the order and leaves the other connections free. */
  private async sendAll(): Promise<void> {
    const query = "SELECT pg_notify(channel, payload) FROM unnest($1::text[], $2::text[]) AS given (channel, payload)";
    await new Promise(setImmediate);
    while (this.outbox.length > 0) {
      const batch = this.outbox.splice(0);
      const values = [batch.map(({ to }) => channelOf(to)), batch.map(({ piece }) => JSON.stringify(piece))];
      await this.team.database.pool.query(query, values).catch(() => this.breakAll());
    }
    this.sending = null;
  }
}
