import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { TOOLS } from "../server/agents/builtin/tools/catalog";
import { describeEvent } from "../server/core/views/timeline";
import { FINDING_KINDS } from "../server/core/model/finding-kinds";

const PAGES = [".", "docs"].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
);
const read = (page) => readFileSync(page, "utf8");

function anchorsOf(page) {
  const titles = read(page).match(/(?<=^#+ ).*/gm);
  return titles.map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(PAGES)("every link in %s leads to a file and a heading", (page) => {
  const links = read(page).match(/(?<=\]\()(?!https?:)[^)]+/g) ?? [];
  const broken = links.filter((link) => {
    const [path, anchor] = link.split("#");
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  });

  expect(broken).toEqual([]);
});

test("the reference lists every kind of finding", () => {
  const listed = read("docs/findings.md").match(/(?<=^\| `)\w+/gm);

  expect(listed.toSorted()).toEqual(Object.keys(FINDING_KINDS).toSorted());
});

test.each(TOOLS)(
  "the tool $name is in the reference, and the timeline knows whether it only reads",
  ({ name, effect }) => {
    const { action } = describeEvent({ type: "tool.finished", name, target: "", error: null });

    expect(read("docs/agent.md")).toContain(`\`${name}\``);
    expect(action).toBeDefined();
    expect(action === "read").toBe(effect === "none");
  },
);
