const KEPT_AT_EACH_END = 2_000_000;

/** Collects a command's output in bounded memory. */
export class OutputBuffer {
  private head = "";
  private tail = "";
  private dropped = 0;

  add(text: string): void {
    if (this.head.length < KEPT_AT_EACH_END) {
      this.head += text;
      return;
    }
    this.tail += text;
    if (this.tail.length > 2 * KEPT_AT_EACH_END) {
      this.dropped += this.tail.length - KEPT_AT_EACH_END;
      this.tail = this.tail.slice(-KEPT_AT_EACH_END);
    }
  }

  toString(): string {
    return this.dropped
      ? `${this.head}\n[… ${this.dropped} characters left out …]\n${this.tail}`
      : this.head + this.tail;
  }
}
