import { count } from "../../../core/base/text";

/** The start of a file, in whole lines if one fits, and then where to read the rest. */
export function excerpt(path: string, text: string, most: number): { shown: string; note: string } {
  if (text.length <= most) return { shown: text, note: "" };
  const lastBreak = text.lastIndexOf("\n", most);
  // Half of a surrogate pair is no character, and some providers refuse a request that holds one.
  const shown = lastBreak > 0 ? text.slice(0, lastBreak) : text.slice(0, most).replace(/\p{Surrogate}$/u, "");
  const next = lastBreak > 0 ? shown.split("\n").length + 1 : 1;
  const rest = count(text.length - shown.length, "character");
  return { shown, note: `\n[${rest} left out. For the rest, use read_file on ${path} with start_line ${next}.]` };
}
