import { isUtf8 } from "node:buffer";
import { listSome } from "../core/base/text";

/** Shows bytes of an unknown encoding as text, with each one beyond ASCII as its number. */
export function withEscapes(bytes: Buffer): string {
  return bytes.toString("latin1").replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

/** Why files with these names can't be part of a change, or null. A run's log and its tools hold names as text. */
export function whyNotNamable(names: readonly Buffer[]): string | null {
  const shown = names.filter((name) => !isUtf8(name)).map(withEscapes);
  return shown.length > 0 ? `The name of ${listSome(shown)} is not UTF-8, so Holdpoint can't record it.` : null;
}

/** The names in a list that git has ended with NULs. */
export function namesIn(list: Buffer): Buffer[] {
  return list
    .toString("latin1")
    .split("\0")
    .map((name) => Buffer.from(name, "latin1"));
}
