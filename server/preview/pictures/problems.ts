import type { Problem } from "../../core/model/pictures";

/** The same for two problems that differ only in ids, hashes, queries, line numbers or a stack. */
function keyOf({ kind, text }: Problem): string {
  const steady = text
    .replace(/\n\s+at [^]*/, "")
    .replace(/(?<=\/[^\s?]*)\?\S*?(?=:? |$)/gm, "")
    .replace(/(?<=\.\w+):\d+(:\d+)?/g, "")
    .replace(/(?=[\w-]*\d)[\w-]{6,}/g, "#");
  return `${kind} ${steady}`;
}

/** Each once, without those that are known already. */
export function newProblems(found: readonly Problem[], known: readonly Problem[]): Problem[] {
  const seen = new Set(known.map(keyOf));
  return found.filter((problem) => {
    const key = keyOf(problem);
    const isNew = !seen.has(key);
    seen.add(key);
    return isNew;
  });
}
