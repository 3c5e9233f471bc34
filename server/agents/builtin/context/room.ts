import { keepEnds } from "../../../core/base/text";
import { charactersFor, estimateTokens } from "../../../core/run/builtin/context-budget";

/** A shorter piece of a text says nothing. */
const LEAST_USEFUL_TOKENS = 40;

/** The tokens that a prompt has left. Its parts take from them in order of need. */
export class Room {
  constructor(public tokens: number) {}

  /** Whether the text fits whole, in which case its room is taken. */
  take(text: string): boolean {
    const size = estimateTokens(text);
    if (size > this.tokens) return false;
    this.tokens -= size;
    return true;
  }

  /** The text, without its middle if need be. */
  takeEnds(text: string, most = Infinity): string {
    const allowed = Math.min(most, this.tokens);
    if (allowed < LEAST_USEFUL_TOKENS) return "";
    const kept = keepEnds(text, charactersFor(text, allowed));
    this.tokens -= estimateTokens(kept);
    return kept;
  }

  /** As many of the first lines as fit. */
  takeLines(lines: readonly string[], most: number): string[] {
    return this.within(most, (room) => {
      const end = lines.findIndex((line) => !room.take(`${line}\n`));
      return lines.slice(0, end < 0 ? undefined : end);
    });
  }

  /** Lets `fill` use up to `most` of the tokens. */
  within<T>(most: number, fill: (room: Room) => T): T {
    const allowed = Math.min(most, this.tokens);
    const part = new Room(allowed);
    const result = fill(part);
    this.tokens -= allowed - part.tokens;
    return result;
  }
}
