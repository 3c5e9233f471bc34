import { posix } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { simpleCommands } from "../../core/base/shell";
import type { Clone } from "../clone";
import type { Package, Packages } from "./packages";
import { delegationOf } from "./script-calls";

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$|^\.gitlab-ci\.yml$/;

const Folder = z.object({ "working-directory": z.string().optional() }).catch({});
const Defaults = z.object({ run: Folder }).catch({ run: {} });
const Step = z.object({ run: z.string(), "working-directory": z.string().optional() }).nullable().catch(null);
const GitHubWorkflow = z.object({
  defaults: Defaults,
  jobs: z.record(z.string(), z.object({ defaults: Defaults, steps: z.array(Step).catch([]) })),
});
const Lines = z.union([z.string().transform((line) => [line]), z.array(z.string().catch(""))]).catch([]);
const GitLabPipeline = z
  .record(z.string(), z.object({ before_script: Lines, script: Lines }).nullable().catch(null))
  .catch({});

/** A package's script, as a job calls it. */
export interface CalledScript {
  owner: Package;
  script: string;
}

/** The package scripts that each job of the repository's CI calls, in order. They are only a hint at what matters. */
export async function scriptsInCi(clone: Clone, commit: string, packages: Packages): Promise<CalledScript[][]> {
  const paths = [...packages.paths].filter((path) => WORKFLOW.test(path));
  if (paths.length === 0) return [];
  const documents = [...(await clone.readFiles(commit, paths)).values()].map((bytes) =>
    parseDocument(new TextDecoder().decode(bytes), { merge: true }),
  );
  // A workflow that its own service would refuse gives no hint.
  const jobs = documents.filter(({ errors }) => errors.length === 0).flatMap((document) => jobsIn(document.toJS()));
  return jobs.map((job) => job.flatMap(({ text, folder }) => scriptsCalled(text, folder, packages)));
}

function jobsIn(workflow: unknown): { text: string; folder: string }[][] {
  const { data: github } = GitHubWorkflow.safeParse(workflow);
  if (!github) {
    return Object.values(GitLabPipeline.parse(workflow)).map((job) => [
      { text: [...(job?.before_script ?? []), ...(job?.script ?? [])].join("\n"), folder: "." },
    ]);
  }
  return Object.values(github.jobs).map(({ defaults, steps }) =>
    steps.flatMap((step) => {
      const folder = [step, defaults.run, github.defaults.run].find((each) => each?.["working-directory"]);
      return step ? [{ text: step.run, folder: posix.join(folder?.["working-directory"] ?? ".", ".") }] : [];
    }),
  );
}

function scriptsCalled(text: string, start: string, packages: Packages): CalledScript[] {
  let folder = start;
  // To a shell, the service's own expressions would be faults.
  return (simpleCommands(text.replace(/\$\{\{.*?\}\}/g, "x")) ?? []).flatMap(({ words }) => {
    if (words[0] === "cd") folder = posix.join(folder, words[1] ?? "", ".");
    const delegation = delegationOf(words, folder, packages);
    return delegation && "calls" in delegation ? delegation.calls : [];
  });
}
