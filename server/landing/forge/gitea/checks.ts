import { z } from "zod";
import type { ForgeRepository, PullCheck } from "../../../core/model/forge";
import { latestOfEach, Link } from "../answers";
import { isFault, unless } from "../faults";
import { ForgeError } from "../forge";
import type { Rest } from "../rest";
import { listOf, Status } from "./shapes";

const OUTCOMES: Record<string, PullCheck["outcome"]> = {
  success: "passed",
  failure: "failed",
  error: "failed",
  warning: "skipped",
  skipped: "skipped",
};

/** Gitea has only commit statuses, and its Actions report through them. */
export async function checksOn(rest: Rest, { url }: ForgeRepository, commit: string): Promise<PullCheck[]> {
  const statuses = await rest.allCounted(listOf(Status), "GET ~/commits/{commit}/statuses", {
    commit,
    sort: "highestindex",
  });
  return latestOfEach(statuses, ({ context }) => context).map(({ id, context, status, description, target_url }) => ({
    // The ids start again with each commit.
    id: `${commit}:${id}`,
    name: context,
    outcome: description === "Has been cancelled" ? "skipped" : (OUTCOMES[status] ?? "pending"),
    summary: description,
    url: Link.parse(target_url.startsWith("/") ? URL.parse(target_url, url)?.href : target_url),
  }));
}

const Numbered = z.object({ id: z.number(), html_url: z.string().optional() });
const Runs = z.object({ workflow_runs: listOf(Numbered) }).transform(({ workflow_runs }) => workflow_runs);
const Jobs = z.object({ jobs: listOf(Numbered) }).transform(({ jobs }) => jobs);

/** A job is known by the page that its status links to. Forgejo, and Gitea before 1.25, have no routes for this. */
export async function logOf(rest: Rest, { id, url }: PullCheck): Promise<string | null> {
  const [, runPage, jobPage] = /(\/actions\/runs\/\d+)(\/jobs\/\d+)$/.exec(url ?? "") ?? [];
  if (!runPage) return null;
  const read = async (): Promise<string | null> => {
    const runs = await rest.allCounted(Runs, "GET ~/actions/runs", { head_sha: id.split(":")[0] });
    const run = runs.find(({ html_url }) => html_url?.endsWith(runPage));
    const jobs = run ? await rest.allCounted(Jobs, "GET ~/actions/runs/{run}/jobs", { run: run.id }) : [];
    const job = jobs.find(({ html_url }) => html_url?.endsWith(`${runPage}${jobPage}`));
    return job ? rest.line.log(`${rest.route}/actions/jobs/${job.id}/logs`) : null;
  };
  return unless(["not_found"], read()).catch((error: unknown) => {
    if (!isFault(error, "permission")) throw error;
    const remedy = "Use an admin's token to have their logs read.";
    throw new ForgeError("permission", `${rest.line.host} lists jobs only to a repository's admins. ${remedy}`);
  });
}
