// Numbers as people type them. What could be meant in two ways is never guessed.

const NUMBER = /^([-+]?(?:[1-9]\d{0,2}(?:[, _']\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d+)?) ?([km]?)$/i;
const POWERS: Record<string, string> = { k: "e3", m: "e6" };

const bare = (text: string): string =>
  text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^\$ ?| ?(\$|USD)$/gi, "");

/** Much of the world writes 1.5 as "1,5", and 100,000 as "100.000". Null if the text has no such doubt. */
export function whyAmbiguous(text: string): string | null {
  const digits = bare(text);
  if (/^[1-9]\d{0,2}(\.000|(\.\d{3}){2,})$/.test(digits))
    return `"${digits}" can be read in two ways: write ${digits.replaceAll(".", "")}, or ${Number.parseFloat(digits)}.`;
  if (!/^-?[\d.]*,[\d.,]+$/.test(digits) || NUMBER.test(digits)) return null;
  return `"${digits}" can be read in two ways: write a point before decimals, as in 1.5, and a comma only between thousands, as in 1,500.`;
}

/** Takes "100,000", "100k", "$5" and " 3 ". Null for what is no number, or is ambiguous. */
export function readNumber(text: string): number | null {
  const [, digits = "", unit = ""] = NUMBER.exec(bare(text)) ?? [];
  const value = Number(digits.replace(/[, _']/g, "") + (POWERS[unit.toLowerCase()] ?? ""));
  return /\d/.test(digits) && Number.isFinite(value) && !whyAmbiguous(text) ? value : null;
}
