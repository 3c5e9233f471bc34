import { count, listSome } from "../../core/base/text";
import type { Finding } from "../../core/model/verdict";
import type { Examined } from "../parts";
import { isSource } from "../paths";
import { testKey } from "./report";

/** Tests that were steady on the base, or are new, and that passed only on a second try. One finding for each file. */
export function findFlakyTests({ tests, underTest }: Examined): Finding[] {
  const fallback = underTest.touchedPaths.find(isSource) ?? underTest.touchedPaths[0] ?? "";
  const byFile = new Map<string, string[]>();
  for (const key of tests?.unsteady ?? []) {
    const test = tests?.firstFailures.find((each) => testKey(each) === key);
    const file = test?.file ?? fallback;
    byFile.set(file, [...(byFile.get(file) ?? []), test ? `"${test.name || file}"` : `\`${key}\``]);
  }
  return [...byFile].map(([file, names]) => {
    const tests = names.length === 1 ? names.join() : `${count(names.length, "test")} (${listSome(names, 3)})`;
    const message = `${tests} failed, and passed only on a second try. It was not so on the base: look for a race, or a reliance on time or chance.`;
    return { kind: "flaky", file, line: null, message };
  });
}
