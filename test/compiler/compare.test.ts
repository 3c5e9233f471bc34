import { expect, test } from "vitest";
import { compareDiagnostics } from "../../server/compiler/compare";

const errorAt = (file, line) => ({ file, line, column: 1, code: "TS2322", message: "No.", context: "total = name;" });

test.each([
  ["in the same file", errorAt("a.ts", 9)],
  ["in another file", errorAt("b.ts", 1)],
])("an old error excuses itself, and no copy of it %s", (_, copy) => {
  const [old, moved] = [errorAt("a.ts", 1), errorAt("a.ts", 3)];

  expect(compareDiagnostics([old], [moved, copy])).toEqual({ preexisting: [moved], introduced: [copy], fixed: [] });
});
