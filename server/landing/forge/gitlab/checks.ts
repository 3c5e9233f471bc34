import { z } from "zod";
import { firstLine } from "../../../core/base/text";
import { STATUS_NAME, type PullCheck } from "../../../core/model/forge";
import { latestOfEach, unreadChecks } from "../answers";
import { AnsweredFault, isFault, unless } from "../faults";
import { ForgeError } from "../forge";
import { WHOLE, type Api } from "./api";
import { Commit, Job, Status, type MergeRequest, type Pipeline } from "./shapes";

/** For a status's description, and for its link. */
const MOST_CHARACTERS = 255;

function outcomeOf({ status, allow_failure }: Status): PullCheck["outcome"] {
  if (status === "success") return "passed";
  if (status === "failed") return allow_failure ? "skipped" : "failed";
  // A manual job that may not fail holds its pipeline up.
  return ["canceled", "skipped"].includes(status) || (status === "manual" && allow_failure) ? "skipped" : "pending";
}

function statusesOn(api: Api, project: number | string, commit: string, name?: string): Promise<Status[]> {
  return api.read(z.array(Status), api.commits.allStatuses(project, commit, { ...WHOLE, ...(name && { name }) }));
}

/** The head pipeline lags behind a push. One for merged results runs on a commit of its own, whose parent is the head. */
async function pipelineOn(api: Api, { head_pipeline: pipeline }: MergeRequest, head: string): Promise<Pipeline | null> {
  if (!pipeline || pipeline.sha === head) return pipeline ?? null;
  if (!/^refs\/merge-requests\/\d+\/(merge|train)$/.test(pipeline.ref)) return null;
  const merged = await unless(["not_found"], api.read(Commit, api.commits.show(pipeline.project_id, pipeline.sha)));
  return merged?.parent_ids.includes(head) ? pipeline : null;
}

/** A commit's statuses are the jobs of its pipelines too. Those of a fork's branch are in the fork. */
export async function checksOn(api: Api, request: MergeRequest, head: string): Promise<PullCheck[]> {
  const source = request.source_project_id ?? request.target_project_id;
  const pipeline = await unless(["permission"], pipelineOn(api, request, head));
  const places: [project: number, commit: string][] = [[source, head]];
  if (pipeline && (pipeline.project_id !== source || pipeline.sha !== head))
    places.push([pipeline.project_id, pipeline.sha]);

  const statuses: (Status & { project: number })[] = [];
  let isWhole = true;
  for (const [project, commit] of places) {
    const there = await unless(["permission", "not_found"], statusesOn(api, project, commit));
    isWhole &&= there !== null;
    statuses.push(...(there ?? []).map((status) => ({ ...status, project })));
  }
  // Only a job knows its page, and why it failed.
  const listing = pipeline && api.jobs.all(pipeline.project_id, { ...WHOLE, pipelineId: pipeline.id });
  const jobs = listing && (await unless(["permission", "not_found"], api.read(z.array(Job), listing)));

  const checks = latestOfEach(statuses, ({ name }) => name).map((status): PullCheck => {
    const job = jobs?.find(({ id }) => id === status.id);
    return {
      id: `job:${status.project}:${status.id}`,
      name: status.name,
      outcome: outcomeOf(status),
      summary: status.description || (job?.failure_reason.replaceAll("_", " ") ?? ""),
      url: job?.web_url ?? status.target_url,
    };
  });
  // A pipeline whose file is wrong fails with no job.
  if (pipeline?.status === "failed" && pipeline.yaml_errors) {
    const { id, yaml_errors: summary, web_url: url } = pipeline;
    checks.push({ id: `pipeline:${id}`, name: "pipeline", outcome: "failed", summary, url });
  }
  if (!isWhole) checks.push(unreadChecks("Pipelines", "The token's account may not see those of this branch."));
  return checks;
}

/** A status that is not a job has no trace. */
export async function logOf(api: Api, { id }: PullCheck): Promise<string | null> {
  const [, project, job] = /^job:(\d+):(\d+)$/.exec(id) ?? [];
  const trace = job ? await unless(["not_found"], api.line.log(`projects/${project}/jobs/${job}/trace`)) : null;
  return trace?.replace(/section_(start|end):\d+:[^\r\n]*\r/g, "") || null;
}

/** GitLab refuses some repeats of a status and adds a job for the others, so this looks first. */
export async function vouch(
  api: Api,
  commit: string,
  { description, url, fork }: { description: string; url: string | null; fork: string | null },
): Promise<void> {
  const project = fork ?? api.path;
  const words = firstLine(description, MOST_CHARACTERS);
  const passed = async (): Promise<Status | undefined> => {
    const [latest] = latestOfEach(await statusesOn(api, project, commit, STATUS_NAME), ({ name }) => name);
    return latest?.status === "success" ? latest : undefined;
  };
  if ((await passed())?.description === words) return;
  const link = url && url.length <= MOST_CHARACTERS ? { targetUrl: url } : {};
  try {
    await api.commits.editStatus(project, commit, "success", { name: STATUS_NAME, description: words, ...link });
  } catch (error) {
    if (!isFault(error, "refused")) throw error;
    if (await passed()) return;
    const isBusy = error instanceof AnsweredFault && error.status === 409;
    throw isBusy ? new ForgeError("outage", `${api.line.host} is busy with this commit's statuses. Try again.`) : error;
  }
}
