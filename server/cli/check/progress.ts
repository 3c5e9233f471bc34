import { firstLine } from "../../core/base/text";
import { printable } from "./printable";

const CLEAR_LINE = "\r\u001b[K";

/** Progress on standard error. In a terminal each step takes the last one's place; in a log each gets a line. */
export class Progress {
  private readonly rewrites: boolean;

  constructor(
    private readonly stream: NodeJS.WriteStream,
    terminalName: string | undefined,
  ) {
    this.rewrites = stream.isTTY && stream.columns > 0 && terminalName !== "dumb";
  }

  /** A line that stays. */
  say(text: string): void {
    this.print(`· ${printable(text)}`);
  }

  /** A line that stays, and is safe to print as it is. */
  print(line: string): void {
    this.clear();
    this.stream.write(`${line}\n`);
  }

  /** What is going on now. A log gets only what came of it. */
  status(text: string): void {
    if (this.rewrites) this.step(text);
  }

  step(text: string): void {
    // A line that wraps could not be cleared.
    if (this.rewrites) this.stream.write(`${CLEAR_LINE}· ${firstLine(printable(text), this.stream.columns - 4)} `);
    else this.say(text);
  }

  clear(): void {
    if (this.rewrites) this.stream.write(CLEAR_LINE);
  }
}
