import { firstLine } from "../../../core/base/text";
import type { PullCheck } from "../../../core/model/forge";
import { latestOfEach, unreadChecks } from "../answers";
import { isFault, unless } from "../faults";
import { Recent } from "../recent";
import type { Rest } from "../rest";
import { Annotation, CheckRun, Job, Status, WorkflowRun } from "./shapes";

const OUTCOMES: Record<string, PullCheck["outcome"]> = {
  success: "passed",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
  startup_failure: "failed",
  action_required: "failed",
  neutral: "skipped",
  cancelled: "skipped",
  skipped: "skipped",
  stale: "skipped",
};

const ACTIONS = "github-actions";

const workflowOf = ({ workflow_id, event }: WorkflowRun): string => `${workflow_id} ${event}`;

function checkOf(kind: "job" | "run", { id, name, conclusion, html_url }: Job, summary = ""): PullCheck {
  return { id: `${kind}:${id}`, name, outcome: OUTCOMES[conclusion ?? ""] ?? "pending", summary, url: html_url };
}

/** Check runs and commit statuses. The combined status is not used, since it embeds the repository and so has no lasting ETag. */
export class Checks {
  private readonly refused: Recent<boolean>;

  constructor(private readonly rest: Rest) {
    this.refused = new Recent(rest.line.options.clock);
  }

  async on(commit: string): Promise<PullCheck[]> {
    const runs = await this.ifAllowed("checks", () => this.checkRuns(commit));
    const statuses = await this.ifAllowed("statuses", () => this.statuses(commit));
    return [
      ...(runs ?? (await this.withoutCheckRuns(commit))),
      ...(statuses ?? [unreadChecks("Commit statuses", 'The token lacks the permission "statuses=read" to see them.')]),
    ];
  }

  async log({ id: given }: PullCheck): Promise<string | null> {
    const [, kind, id] = /^(job|run):(\d+)$/.exec(given) ?? [];
    if (!id) return null;
    if (kind === "run") return this.report(id);
    try {
      const log = await this.rest.line.log(`${this.rest.route}/actions/jobs/${id}/logs`);
      return log.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
    } catch (error) {
      if (!isFault(error, "permission", "not_found")) throw error;
      const report = await unless(["permission", "not_found"], this.report(id));
      if (report === null && error.fault === "permission") throw error;
      return report;
    }
  }

  /** Null if the token may not. A refusal counts against the allowance each time, so it is remembered. */
  private async ifAllowed<T>(permission: string, ask: () => Promise<T>): Promise<T | null> {
    if (await this.refused.peek(permission)) return null;
    const answer = await unless(["permission"], ask());
    if (answer === null) await this.refused.get(permission, () => Promise.resolve(true));
    return answer;
  }

  private async statuses(ref: string): Promise<PullCheck[]> {
    const statuses = await this.rest.list(Status, "GET ~/commits/{ref}/statuses", { ref });
    return latestOfEach(statuses, ({ context }) => context.toLowerCase()).map((status) => ({
      id: `status:${status.id}`,
      name: status.context,
      outcome: OUTCOMES[status.state] ?? "pending",
      summary: status.description,
      url: status.target_url,
    }));
  }

  private async checkRuns(ref: string): Promise<PullCheck[]> {
    const runs = await this.rest.list(CheckRun, "GET ~/commits/{ref}/check-runs", { ref, filter: "latest" });
    // Jobs of one name are either from two workflows, which both count, or from two runs of one, where the later does.
    const names = runs.filter(({ app }) => app?.slug === ACTIONS).map(({ name }) => name);
    const workflows =
      new Set(names).size < names.length ? await this.ifAllowed("actions", () => this.workflowRuns(ref)) : null;
    const originOf = ({ app, check_suite }: CheckRun): string => {
      if (app?.slug !== ACTIONS) return app?.slug ?? "";
      const workflow = workflows?.find(({ check_suite_id }) => check_suite_id === check_suite?.id);
      return workflow ? workflowOf(workflow) : `suite ${check_suite?.id}`;
    };
    return latestOfEach(runs, (run) => `${originOf(run)} ${run.name}`).map((run) =>
      checkOf(run.app?.slug === ACTIONS ? "job" : "run", run, firstLine(run.output.title || run.output.summary, 300)),
    );
  }

  /** A fine-grained token can't be given the permission for check runs, but may read the jobs of Actions. */
  private async withoutCheckRuns(commit: string): Promise<PullCheck[]> {
    const runs = await this.ifAllowed("actions", () => this.workflowRuns(commit));
    if (!runs)
      return [
        unreadChecks("Check runs", 'The token lacks the permission "actions=read" or "checks=read" to see them.'),
      ];
    const jobs: Job[] = [];
    for (const { id } of latestOfEach(runs, workflowOf))
      jobs.push(...(await this.rest.list(Job, "GET ~/actions/runs/{id}/jobs", { id })));
    return [
      ...jobs.map((job) => checkOf("job", job)),
      unreadChecks("Check runs of other apps", 'If there are any, only a classic token with "repo" can see them.'),
    ];
  }

  private workflowRuns(commit: string): Promise<WorkflowRun[]> {
    return this.rest.list(WorkflowRun, "GET ~/actions/runs", { head_sha: commit, exclude_pull_requests: true });
  }

  private async report(id: string): Promise<string | null> {
    const { output } = await this.rest.read(CheckRun, "GET ~/check-runs/{id}", { id });
    const annotations = await this.rest.list(Annotation, "GET ~/check-runs/{id}/annotations", { id });
    const lines = annotations.map(
      (note) => `${note.path}:${note.start_line}: ${note.annotation_level}: ${note.message}`,
    );
    return [output.summary, output.text, ...lines].filter(Boolean).join("\n") || null;
  }
}
