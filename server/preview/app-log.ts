import { stripVTControlCharacters } from "node:util";

const KEPT_CHARACTERS = 200_000;

/** The end of what an application has printed. */
export class AppLog {
  private text = "";

  add(text: string): void {
    this.text += text;
    if (this.text.length > 2 * KEPT_CHARACTERS) this.text = this.text.slice(-KEPT_CHARACTERS);
  }

  toString(): string {
    return stripVTControlCharacters(this.text.slice(-KEPT_CHARACTERS));
  }
}
