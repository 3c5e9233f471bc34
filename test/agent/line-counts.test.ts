import fc from "fast-check";
import { expect, test } from "vitest";
import { Clone } from "../../server/repository/clone";
import { BaseFiles } from "../../server/runner/base-files";
import { changeOfTree } from "../../server/runner/changes";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

test("an edit recorded without git is what git would have recorded", async () => {
  const line = fc.constantFrom("a\n", "b\n", "b\r\n", "\n", "é\n", "c\r", "end");
  const text = fc.array(line, { maxLength: 8 }).map((lines) => Buffer.from(lines.join("")));
  const pairs = fc.sample(fc.tuple(fc.option(text), text), { numRuns: 80, seed: 1 });
  const repository = createRepository(
    Object.fromEntries(pairs.flatMap(([old], index) => (old ? [[`f${index}`, old]] : []))),
  );
  const [clone, base] = [await Clone.open(temporaryFolder("data"), repository.path), repository.head()];
  await clone.fetch(base);
  const contents = new Map(pairs.map(([, bytes], index) => [`f${index}`, { mode: "100644", bytes }]));
  const files = await BaseFiles.of(clone, base);

  const changed = [];
  for (const [index, [path, content]] of [...contents].entries()) {
    changed.push(...(await files.compare(path, content, pairs[index][0])).changed);
  }

  const byGit = (await changeOfTree(clone, base, await clone.writeTree(base, contents))).files;
  expect(new Set(changed)).toEqual(new Set(byGit));
});
