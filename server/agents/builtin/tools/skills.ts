import { posix } from "node:path";
import { z } from "zod";
import { listSome } from "../../../core/base/text";
import { CommittedFiles } from "../rules/committed-files";
import { excerpt } from "../rules/excerpt";
import { listSkills } from "../rules/skills";
import { defineTool, fail } from "./contract";

/** For the note that says where a long skill goes on, not counting the path in it. */
const NOTE_CHARACTERS = 120;

export const readSkill = defineTool({
  name: "read_skill",
  description: "Read one of the repository's skills, by its name. Do so before work that its description fits.",
  effect: "none",
  phases: ["plan", "edit"],
  input: z.object({ name: z.string() }),
  output: z.object({ text: z.string() }),
  errors: ["unknown_skill"],
  async run({ name }, { workspace, snapshot, mostOutput }) {
    const { base } = await snapshot();
    const skills = await listSkills(workspace.clone, base);
    const path = skills.find((skill) => skill.name === name)?.path;
    if (path === undefined) {
      const names = skills.map((skill) => skill.name);
      const advice = names.length > 0 ? `Choose from ${listSome(names, 50)}.` : "This repository has none.";
      return fail("unknown_skill", `No skill is named ${name}. ${advice}`);
    }
    const [text] = await (await CommittedFiles.of(workspace.clone, base)).texts([path]);
    const head = `From ${path}. Its other files are in ${posix.dirname(path)}/, and its relative paths start there.\n\n`;
    const { shown, note } = excerpt(path, text ?? "", mostOutput - head.length - path.length - NOTE_CHARACTERS);
    return { text: head + shown + note };
  },
  present: ({ text }) => ({ output: text }),
});
