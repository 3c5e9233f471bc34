import { count, firstLine, listSome } from "../core/base/text";
import type { Diagnostic } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { isSyntaxOrConfig } from "./compare";
import { findDefinitions, type Definition } from "./definitions";

/** A missing module, export or name leaves values untyped, and other errors follow from that. */
const CAUSES = /^TS(2304|2305|2306|2307|2459|2552|2614|2724|2834|2835|7016)$/;
const CONSEQUENCES = /^TS(7005|7006|7031|7034|7053|18046|2571|2578|6133|6196)$/;
const MAX_WIDTH = 300;

/** At most `budget` lines for the model about errors in `tree`: causes first, and repeats of a message folded. */
export async function describeTypeErrors(
  { clone, tree }: { clone: Clone; tree: string },
  errors: readonly Diagnostic[],
  budget: number,
): Promise<string[]> {
  // A file that doesn't parse gives type errors that mean nothing, in itself and in its importers.
  const blocking = errors.filter(isSyntaxOrConfig);
  const groups = groupByMessage(blocking.length > 0 ? blocking : errors.toSorted((a, b) => rank(a) - rank(b)));
  const shown = groups.slice(0, Math.ceil(budget / 2));
  const definitions = await findDefinitions(clone, tree, blocking.length > 0 ? [] : shown.map(([first]) => first));

  const lines: string[] = [];
  const known = new Set<string>();
  let left = errors.length;
  for (const group of shown) {
    const involved = (definitions.get(group[0]) ?? [])
      .map(describeDefinition)
      .filter((line) => !known.has(line))
      .slice(0, 2);
    const block = describeGroup(group, involved);
    const room = budget - lines.length - (left > group.length ? 1 : 0);
    if (block.length > room && lines.length > 0) break;
    lines.push(...block.slice(0, Math.max(room, 1)));
    for (const line of involved) known.add(line);
    left -= group.length;
  }
  return [...lines, ...(left > 0 ? [`… and ${count(left, "more error")}.`] : [])].slice(0, budget);
}

type Group = [Diagnostic, ...Diagnostic[]];

function rank({ code, file }: Diagnostic): number {
  if (file?.includes("node_modules/")) return 3;
  return CAUSES.test(code) ? 0 : CONSEQUENCES.test(code) ? 2 : 1;
}

function groupByMessage(errors: readonly Diagnostic[]): Group[] {
  const groups = new Map<string, Group>();
  for (const error of errors) {
    const key = `${error.code} ${error.message}`;
    const group = groups.get(key);
    if (group) group.push(error);
    else groups.set(key, [error]);
  }
  return [...groups.values()];
}

function describeGroup([first, ...repeats]: Group, definitions: string[]): string[] {
  const [head = "", ...chain] = first.message.split("\n");
  const place = first.file ? `${[first.file, first.line, first.column].filter(Boolean).join(":")} ` : "";
  const others = repeats.map(({ file, line }) => `${file}:${line}`);
  return [
    `${place}${first.code}: ${firstLine(head, MAX_WIDTH)}`,
    // A chain of reasons ends with the most exact one.
    ...chain.slice(-2).map((reason) => `  ${firstLine(reason, MAX_WIDTH)}`),
    ...(first.context ? [`  > ${first.context}`] : []),
    ...definitions,
    ...(others.length > 0 ? [`  The same at ${listSome(others, 8)}`] : []),
  ];
}

function describeDefinition({ file, line, text }: Definition): string {
  return `  ${file}:${line} has: ${text}`;
}
