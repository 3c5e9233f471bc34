import { checkTypes } from "../../server/compiler/check";
import { openProject as openWorkspace } from "../support/gate";
import { sample } from "../support/sample";

/** Versions 5 and 6 share one API, and 7 has another. */
export const VERSIONS = [...sample(["5", "6"], 1), "7"];

// A small library of built-in types keeps each cold check short.
export const OPTIONS = {
  strict: true,
  target: "es2022",
  module: "nodenext",
  lib: ["es5"],
  types: [],
  skipLibCheck: true,
};

export const manifest = (version, extra = {}) => ({
  private: true,
  devDependencies: { typescript: version },
  ...extra,
});

/** An installed workspace, in a folder with an awkward name, that can be given any files on top of its base. */
export async function openProject(files) {
  const project = await openWorkspace({ ".gitignore": "node_modules/\n", ...files }, { dataFolder: "my data (1)" });

  async function load(changes = {}, settings = {}) {
    const base = await project.base({}, settings);
    return (await base.holding(changes)).snapshot;
  }
  const check = async (changes, settings, options) =>
    checkTypes(project.workspace, await load(changes, settings), options);
  return { ...project, load, check };
}

export const places = (report) => report.diagnostics.map(({ file, line, code }) => `${file}:${line} ${code}`);
