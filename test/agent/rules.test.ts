import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readRules, ruleFolders } from "../../server/agents/builtin/rules/instructions";
import { listSkills } from "../../server/agents/builtin/rules/skills";
import { readSkill } from "../../server/agents/builtin/tools/skills";
import { Clone } from "../../server/repository/clone";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

async function committed(files, links = {}) {
  const repository = createRepository({ "package.json": "{}" });
  for (const [path, content] of Object.entries({ ...files, ...links })) {
    const place = join(repository.path, path);
    mkdirSync(dirname(place), { recursive: true });
    if (path in links) symlinkSync(content, place);
    else writeFileSync(place, content);
  }
  repository.commit();
  const clone = await Clone.open(temporaryFolder("home"), repository.path);
  const base = await clone.fetchTip("main");
  const context = { workspace: { clone }, snapshot: async () => ({ base }), mostOutput: 1000 };
  return {
    repository,
    rules: (folder = ".") => readRules(clone, base, folder),
    skills: () => listSkills(clone, base),
    read: (name) => readSkill.call({ name }, context),
  };
}

const sources = (rules) => [...rules.matchAll(/^From (.*):$/gm)].map(([, path]) => path);
const named = (...paths) => Object.fromEntries(paths.map((path) => [path, `Text of ${path}`]));
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const skill = (matter, body = "Do it.") => `---\n${matter}\n---\n${body}\n`;

test("the folders with rules are the subfolders that are not dependencies", () => {
  const paths = ["AGENTS.md", ".claude/CLAUDE.md", "web/ui/CLAUDE.md", "web/AGENTS.md", "web/CLAUDE.md"];
  const others = ["api/.claude/CLAUDE.md", "web/node_modules/x/AGENTS.md", "docs/agents.md", "old/NOT-CLAUDE.md"];
  expect(ruleFolders(new Set([...paths, ...others]))).toEqual(["api", "web", "web/ui"]);
});

test("each file of rules comes under its path, from the commit, and a subfolder's don't repeat the root's", async () => {
  const { rules, repository } = await committed({
    ...named("AGENTS.md", "Claude.md", ".claude/CLAUDE.md"),
    "web/CLAUDE.md": "Use hooks, and follow @../AGENTS.md",
    "empty/AGENTS.md": "\n",
  });
  repository.write({ "AGENTS.md": "Not committed." });

  expect(await rules()).toBe(
    ["AGENTS.md", "Claude.md", ".claude/CLAUDE.md"].map((path) => `From ${path}:\nText of ${path}`).join("\n\n"),
  );
  expect(await rules("web")).toBe("From web/CLAUDE.md:\nUse hooks, and follow @../AGENTS.md");
  expect([await rules("empty"), await rules("missing")]).toEqual([null, null]);
});

test("the files in .claude/rules are rules too, and many long ones can't crowd out AGENTS.md", async () => {
  const scoped = '---\npaths: ["src/api/**"]\n---\nRoutes are plural.';
  const long = (name) => `${name} matters.\n`.repeat(3000).trim();
  const { rules } = await committed(
    {
      ...named(".claude/rules/style.md", ".claude/rules/notes.txt", "shared/ui.md"),
      ".claude/rules/back/api.md": scoped,
      "big/AGENTS.md": long("This"),
      "big/.claude/rules/more.md": long("That"),
    },
    { "web/.claude/rules": "../../shared" },
  );

  expect(sources(await rules())).toEqual([".claude/rules/back/api.md", ".claude/rules/style.md"]);
  expect(await rules()).toContain(scoped);
  expect(sources(await rules("web"))).toEqual(["shared/ui.md"]);
  expect(await rules("big")).toContain("This matters.\n".repeat(2800));
  expect(ruleFolders([".claude/rules/CLAUDE.md", "a/.claude/rules/x/y.md", "b/.claude/rules"])).toEqual(["a", "b"]);
});

test("a CLAUDE.md that is a link, a copy however saved, or only an import adds nothing", async () => {
  const text = (folder) => `# ${folder}\nCafé ☕\n`;
  const copies = {
    bom: `\uFEFF${text("bom").replaceAll("\n", "\r\n")}`,
    little: utf16(text("little").replaceAll("\n", "\r\n")),
    big: utf16(text("big")).swap16(),
    mac: text("mac").replaceAll("\n", "\r"),
    pointer: utf16("@AGENTS.md\r\n"),
  };
  const folders = [...Object.keys(copies), "link"];
  const { rules } = await committed(
    Object.fromEntries([
      ...folders.map((folder) => [`${folder}/AGENTS.md`, text(folder)]),
      ...Object.entries(copies).map(([folder, copy]) => [`${folder}/CLAUDE.md`, copy]),
    ]),
    { "link/CLAUDE.md": "AGENTS.md" },
  );
  for (const folder of folders) expect(await rules(folder)).toBe(`From ${folder}/AGENTS.md:\n# ${folder}\nCafé ☕`);
});

test("imports are found in prose, whatever surrounds them, and not in code, comments or addresses", async () => {
  const wanted = ["README", "a.md", "b.md", "c.md", "d.md", "e.md", "f.md", "__g__.md", "my notes.md", "(app)/h.md"];
  const { rules } = await committed({
    ...named(...wanted, "no.md", "scope"),
    "logo.png": Buffer.from([137, 80, 0, 0]),
    "CLAUDE.md": [
      "See @README and @./a.md. Also (@b.md), **@c.md**, [@d.md](d.md) and @e.md#style",
      "- 1\n    - 详见@f.md。谢谢\n\n> @__g__.md @my\\ notes.md @(app)/h.md, @logo.png",
      "`@no.md` and ``a ` @no.md`` and `over\n@no.md lines`, me@no.md, https://x.test/@no.md, @scope/package",
      "```\n@no.md\n```\n\n~~~~\n```\n@no.md\n~~~~\n\n    @no.md\n\n- item\n  ```\n  @no.md\n  ```",
      "<!--\n\n@no.md\n-->",
    ].join("\n\n"),
  });
  const text = await rules();
  expect(sources(text)).toEqual(["CLAUDE.md", ...wanted, "logo.png"]);
  expect(text).toContain("[Left out: logo.png is not text.]");
});

test("imports are relative to their file, go through links, and end at a cycle or after five hops", async () => {
  const chain = [1, 2, 3, 4, 5, 6].map((hop) => [`docs/${hop}.md`, `Next @${hop + 1}.md, back @1.md @../CLAUDE.md`]);
  const { rules } = await committed(
    { "CLAUDE.md": "Start at @linked/1.md", ...named("2.md"), ...Object.fromEntries(chain) },
    { linked: "docs" },
  );
  expect(sources(await rules())).toEqual(["CLAUDE.md", ...chain.slice(0, 5).map(([path]) => path)]);
});

test("nothing outside the repository is read, nor mistaken for a file inside it", async () => {
  const outside = join(temporaryFolder("outside"), "private.md");
  writeFileSync(outside, "Private.");
  const { rules } = await committed(
    { "CLAUDE.md": `@${outside} @~/a.md @/a.md @../a.md @up.md @root.md @round.md`, ...named("a.md", "~/a.md") },
    { "AGENTS.md": outside, "up.md": "../a.md", "root.md": "/a.md", "round.md": "round.md" },
  );
  expect(sources(await rules())).toEqual(["CLAUDE.md"]);
});

test("long rules are cut at a line, say where they go on, and don't crowd out short ones", async () => {
  const long = Array.from({ length: 9000 }, (_, index) => `Rule ${index + 1}`).join("\n");
  const { rules } = await committed({ "AGENTS.md": long, "CLAUDE.md": "Follow @more.md", "more.md": "😀".repeat(99) });
  const text = await rules();

  const [, last, next] = /Rule (\d+)\n\[[\d,]+ characters left out.* on AGENTS.md with start_line (\d+)/.exec(text);
  expect(Number(next)).toBe(Number(last) + 1);
  expect(text).toContain("From CLAUDE.md:\nFollow @more.md\n");
  expect(text).toContain("read_file on more.md with start_line 1.");
  expect(text.length).toBeLessThan(41_000);
  expect(text.isWellFormed()).toBe(true);
});

test("skills are found in each agent's folder and through links, once each and under distinct names", async () => {
  const { skills } = await committed(
    {
      ".agents/skills/pdf/SKILL.md": skill("name: pdf\ndescription: Fill forms"),
      ".codex/skills/pdf/SKILL.md": skill("name: pdf\ndescription: Fill forms"),
      ".codex/skills/group/sql/SKILL.md": skill("description: Write queries"),
      "shared/lint/SKILL.md": skill("description: Lint"),
      "tools/skills/pdf/SKILL.md": skill("name: pdf\ndescription: Print pages"),
      ".claude/skills/deploy/SKILL.md": skill("description: Ship\ndisable-model-invocation: true"),
      "node_modules/x/.claude/skills/theirs/SKILL.md": skill("description: Theirs"),
      "examples/stray/SKILL.md": skill("description: Stray"),
    },
    {
      ".claude/skills/pdf": "../../.agents/skills/pdf",
      ".claude/skills/lint": "../../shared/lint/",
      ".claude/skills/round": ".",
      ".claude/skills/gone": "../../../elsewhere",
      "-web/.claude": "../tools",
    },
  );
  expect(await skills()).toEqual([
    { name: "pdf", description: "Fill forms", path: ".agents/skills/pdf/SKILL.md" },
    { name: "lint", description: "Lint", path: "shared/lint/SKILL.md" },
    { name: "sql", description: "Write queries", path: ".codex/skills/group/sql/SKILL.md" },
    { name: "tools/skills/pdf", description: "Print pages", path: "tools/skills/pdf/SKILL.md" },
  ]);
});

test("front matter is read as people write it, and a skill without any is still listed", async () => {
  const texts = {
    a: skill("name: 2024\ndescription: >\n  Two\n  lines"),
    b: skill('name: "colon"\ndescription: Use when: a test\n  fails'),
    c: utf16(skill("name: wide\ndescription: Café").replaceAll("\n", "\r\n")),
    d: "# Title\n\nThe first\nparagraph.\n\nThe second.",
    e: skill("- a list", "From the body."),
    f: skill("name: [x]\ndescription: {", "Broken."),
    g: "---\n---\nEmpty.",
  };
  const files = Object.entries(texts).map(([name, text]) => [`.claude/skills/${name}/SKILL.md`, text]);
  const { skills } = await committed(Object.fromEntries(files));
  expect((await skills()).map(({ name, description }) => `${name}: ${description}`)).toEqual([
    "2024: Two lines",
    "colon: Use when: a test fails",
    "wide: Café",
    "d: The first paragraph.",
    "e: From the body.",
    "[x]: {",
    "g: Empty.",
  ]);
});

test("read_skill gives the base's text and its folder, the start of a long one, or the names to choose from", async () => {
  const { read, repository } = await committed(
    {
      "shared/pdf/SKILL.md": skill("name: pdf", "Run fill.js."),
      ".claude/skills/long/SKILL.md": "Step.\n".repeat(900),
    },
    { ".claude/skills/pdf": "../../shared/pdf" },
  );
  repository.write({ "shared/pdf/SKILL.md": "Changed." });
  repository.commit();

  expect((await read("pdf")).output).toMatch(/other files are in shared\/pdf\/.*Run fill\.js\.$/s);
  expect((await read("long")).output).toMatch(/^From .*\n\n(Step\.\n)+\[.* with start_line \d+\.\]$/);
  expect((await read("pfd")).output).toBe("unknown_skill: No skill is named pfd. Choose from long, pdf.");
});
