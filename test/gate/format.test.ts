import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { formatChange } from "../../server/gate/format";
import { HARMLESS, openProject, PLAIN } from "../support/gate";

let project;
beforeAll(async () => {
  project = await openProject({
    ...PLAIN,
    ".prettierrc": "{}\n",
    ".prettierignore": "vendor\n",
    "package.json": { ...PLAIN["package.json"], devDependencies: { prettier: "^3" } },
    "notes.md": "*  never formatted\n",
  });
});
afterAll(() => project.close());

describe("the formatter", () => {
  const format = async (change) => {
    const { files, problem } = await formatChange(await (await project.base()).contextOf(change));
    return { problem, files: Object.fromEntries([...files].map(([path, { bytes }]) => [path, String(bytes)])) };
  };

  test("rewrites changed files, but none that it ignores or that was unformatted on the base", async () => {
    const { files, problem } = await format({
      "src/math.js": "export const add = (a,b) => b+a\n",
      "--[id] it's $(x).js": "x( 1 )\n",
      "vendor/a.js": "x( 1 )\n",
      "notes.md": "*  never formatted\n*  still\n",
      "picture.bin": Buffer.of(0, 1),
      "src/text.js": null,
    });

    expect(problem).toBeNull();
    expect(files).toEqual({ ...HARMLESS, "--[id] it's $(x).js": "x(1);\n" });
  });

  test("says why it failed, and still does the other files", async () => {
    const { files, problem } = await format({ "a.js": "x( 1\n", "b.js": "x( 1 )\n" });

    expect(problem).toMatch(/exited with code 2[^]*a\.js: SyntaxError/);
    expect(files).toEqual({ "b.js": "x(1);\n" });
  });
});
