export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString("en-US")} ${amount === 1 ? noun : plural}`;
}

export function listSome(names: readonly string[], most = 5): string {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** Commands say what they are doing first and how it went last, so the middle is what can go. */
export function keepEnds(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = Math.floor(most / 2);
  return `${text.slice(0, half)}\n[… ${count(text.length - 2 * half, "character")} left out …]\n${text.slice(-half)}`;
}

export function firstLine(text: string, most = 72): string {
  // A character takes up to two units, so this much of a very long text is enough to tell whether it must be cut.
  const start = text.trim().slice(0, 2 * most + 3);
  const characters = [...(start.split(/\r?\n/, 1)[0] ?? "")];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : characters.join("");
}

export function dollars(amount: number | null): string {
  if (amount === null) return "unpriced";
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2).replace(/(\.\d\d\d*?)0+$/, "$1")}`;
}
