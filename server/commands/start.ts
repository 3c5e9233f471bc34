import { z } from "zod";
import { EXAMPLE_TASK } from "../agents/models/example-script";
import { routesOfTask, type ModelConnection } from "../config/model-connection";
import { refuse } from "../core/base/errors";
import { forField, refuseField } from "../core/base/faults";
import { MOST } from "../core/base/size-limits";
import { AgentName, BUILTIN_AGENT } from "../core/model/agent-name";
import { Route, SCRIPTED_MODEL } from "../core/model/conversation";
import { LandAs } from "../core/model/delivery";
import { ModelName } from "../core/model/model-name";
import { strictest, underPolicy } from "../core/model/policy";
import { DEFAULT_LIMITS, LimitsChange, NO_GOAL, requiredText, Task } from "../core/model/task";
import { kindOf } from "../core/run/answering";
import type { EventOf } from "../core/run/events";
import { hasEnded, type RunState } from "../core/run/state";
import { Remote } from "../landing/forge/remote";
import { readConvention } from "../landing/user-commit";
import { commitOfRun } from "../repository/commits";
import { createExampleRepository } from "../repository/example";
import { readRepositoryConfig } from "../repository/profile/repository-config";
import { newId } from "../store/database";
import { isPostgres } from "../store/dialect";
import { ensureProject, getProject } from "../store/projects";
import { whyOverCap } from "../team/monthly-cap";
import { attach, Uploads } from "./attachments";
import { byPerson, type CommandContext } from "./context";
import { deliveryOf, requirePulled } from "./delivery";
import { modelsOf, requireFitAgent, requirePrices, requireSight } from "./fit-models";
import { fromIssue, IssueChoice } from "./from-issue";

// Starting a run takes more than the pure core can do: a look at the repository.

type Origin = Pick<EventOf<"run.created">, "review" | "undoes" | "question" | "follows" | "delivery" | "issue">;

export const NewTask = z.object({
  projectId: z.string(),
  /** It may be left out for an issue. */
  goal: Task.shape.goal.optional(),
  issue: IssueChoice.optional(),
  /** Left out, the agent proposes it. */
  done: Task.shape.done.optional(),
  attachments: Uploads,
  /** The ended run that this one follows up. */
  follow: z.string().optional(),
  target: z.string().trim().min(1, "The target is empty: name a branch.").optional(),
  protect: z
    .array(Task.shape.protect.element.max(MOST.pathCharacters, "A protected path is longer than any path can be."))
    .default([]),
  priority: Task.shape.priority.default(0),
  limits: LimitsChange.default({}),
  model: ModelName.nullable().default(null),
  routes: z.partialRecord(Route, ModelName).default({}),
  effort: Task.shape.effort,
  /** Left out, it is that of the run which this one follows, or else the project's. */
  agent: AgentName.optional(),
  /** In place of the project's own way to land. */
  land: LandAs.optional(),
  /** For a pull request, in place of the project's choice. */
  draft: z.boolean().optional(),
  /** The run whose task this is another go at. */
  again: z.string().optional(),
  reviewPlan: z.boolean().default(false),
  yes: z.boolean().default(false),
  noSandbox: z.boolean().default(false),
});
export type NewTask = z.infer<typeof NewTask>;

export const NewQuestion = NewTask.pick({
  attachments: true,
  target: true,
  limits: true,
  model: true,
  effort: true,
  noSandbox: true,
})
  .extend({
    question: requiredText("The question is empty: say what you want to know."),
    /** What it is about: a project, or a run. */
    projectId: z.string().optional(),
    runId: z.string().optional(),
  })
  .refine(({ projectId, runId }) => !projectId !== !runId, "Ask about a repository or about a run: name one of them.");
export type NewQuestion = z.infer<typeof NewQuestion>;

export async function startTask(app: CommandContext, asked: NewTask, commandKey?: string): Promise<RunState> {
  if (!asked.follow) return startAgent(app, asked, { review: null }, commandKey);
  const earlier = await app.store.log.state(asked.follow);
  if (!hasEnded(earlier.status))
    refuse(`Run ${earlier.id} has not ended: send it a note or revise it, or cancel it and then follow it up.`);
  if (earlier.projectId !== asked.projectId) refuse(`Run ${earlier.id} is of another repository: follow it up there.`);
  if (earlier.pull?.state === "open" && earlier.agent && !asked.target)
    refuse(`The pull request of run ${earlier.id} is open. To add to it: holdpoint resume ${earlier.id} --note TEXT`);
  const target = asked.target ?? (await targetAfter(app, earlier));
  const agent =
    asked.agent ?? (kindOf(earlier) === "task" ? (earlier.task.agent ?? BUILTIN_AGENT) : earlier.task.agent);
  const origin = { review: null, follows: earlier.id, issue: unresolvedBy(earlier) };
  return startAgent(app, { ...asked, target, agent }, origin, commandKey);
}

/** A follow-up goes on with the issue of a run whose change came to nothing. It knows the issue's text from that run. */
function unresolvedBy({ issue, landed, pull }: RunState): Origin["issue"] {
  return issue && (!landed || pull?.state === "closed") ? { number: issue.number, url: issue.url } : undefined;
}

/** Work that was delivered on a branch goes on there, until that branch is gone or has been merged. */
async function targetAfter({ store, clones }: CommandContext, earlier: RunState): Promise<string> {
  const { id, projectId, task, landed, pull } = earlier;
  if (!landed?.delivered) return task.target;
  const clone = await clones.open((await getProject(store.database, projectId)).location);
  await requirePulled(clone, earlier, task.target);
  if (pull || !(await clone.origin.branches()).includes(landed.branch)) return task.target;
  const tip = await clone.fetchTip(task.target);
  const isMerged = task.target !== landed.branch && (await commitOfRun(clone.gitDir, id, tip)) !== null;
  return isMerged ? task.target : landed.branch;
}

/** A question about a run is a run of its own, so whatever that one waits for stays as it is. */
export async function startQuestion(app: CommandContext, asked: NewQuestion, commandKey?: string): Promise<RunState> {
  const { log } = app.store;
  const { question: goal, runId, projectId, ...rest } = asked;
  const about = runId ? await log.state(runId) : null;
  // The model that did the work answers for it.
  const choice = about &&
    !asked.model &&
    about.task.model !== SCRIPTED_MODEL && { model: about.task.model, routes: about.task.routes };
  const request = { ...NewTask.parse({ projectId: about?.projectId ?? projectId, goal }), ...rest, ...choice };
  const target = asked.target ?? about?.task.target;
  const origin = { review: null, question: true, follows: about?.id };
  const run = await startAgent(app, { ...request, target, land: "merge" }, origin, commandKey);
  if (about) {
    const event = { type: "question.asked", runId: run.id, text: goal } as const;
    await log.append(about.id, ({ review }) => (review.questions.includes(run.id) ? [] : [event]), byPerson(app));
  }
  return run;
}

async function startAgent(app: CommandContext, asked: NewTask, origin: Origin, commandKey?: string): Promise<RunState> {
  const { database } = app.store;
  const { settings } = await getProject(database, asked.projectId);
  const chosen = origin.question ? BUILTIN_AGENT : (asked.agent ?? settings.agent);
  const agent = chosen === BUILTIN_AGENT ? undefined : chosen;
  const request = { ...asked, agent, routes: routesOfTask(app.config.env, asked, settings.routes) };
  // A missing model or key is refused now, and not after a long install.
  const models = modelsOf(app, request, origin.question ?? false);
  const overCap = isPostgres(database) && (await whyOverCap(database, asked.projectId, models));
  if (overCap) refuse(overCap);
  return createRun(app, request, origin, commandKey, models);
}

export async function startExample(app: CommandContext): Promise<RunState> {
  if (isPostgres(app.store.database))
    refuse(
      "The example is a folder on this machine, which a team's workers can't reach: try it without HOLDPOINT_DATABASE_URL.",
    );
  const location = await createExampleRepository(app.config.home);
  const project = await ensureProject(app.store.database, location, "main", true);
  return createRun(
    app,
    { ...NewTask.parse({ projectId: project.id, ...EXAMPLE_TASK }), model: SCRIPTED_MODEL },
    { review: null },
  );
}

export async function createRun(
  app: CommandContext,
  { projectId, again, land, draft, done, issue: choice, attachments: uploads, ...request }: NewTask,
  origin: Origin,
  commandKey?: string,
  models: readonly ModelConnection[] = [],
): Promise<RunState> {
  const {
    store: { database, log },
    clones,
    person,
  } = app;
  const { attachments: given = [], blobs } = attach(uploads);
  await requireSight(app, request, origin.question ?? false, given);
  const project = await getProject(database, projectId);
  if (project.archived) refuse(`${project.name} is archived: restore it on its page in Settings, and start again.`);
  const read =
    choice &&
    (await forField(["issue"], () => fromIssue(app, project, choice, { ...request, models, attached: given.length })));
  const goal = read?.goal ?? request.goal ?? refuseField(["goal"], NO_GOAL);
  const attachments = [...given, ...(read?.attachments ?? [])];
  const target = request.target ?? project.target;
  const clone = await clones.open(project.location);
  const reviewed = origin.delivery?.pull;
  const tip = await (reviewed ? await Remote.of(clone, reviewed.upstream, "fetch") : clone).fetchTip(target);
  const config = await readRepositoryConfig(clone, tip);
  const limits = { ...DEFAULT_LIMITS, ...config.limits, ...request.limits };
  if (limits.maxCost !== null) await requirePrices(models);
  const criterion = done ? { done } : ({ done: { kind: "refactor" }, doneBy: "agent" } as const);
  const { policy, separateApprover } = project.settings;
  const task = underPolicy(
    { ...request, ...criterion, goal, target, limits },
    strictest(config.policy, policy, { allowYes: !separateApprover }),
  );
  requireFitAgent(app, task);
  const taskId = again ? (await log.state(again)).taskId : newId();
  const delivery = origin.delivery ?? (await deliveryOf(app, project, clone, { target, land, draft }));
  const convention = await readConvention(clone, tip);
  const extras = { ...(read && { issue: read.issue }), ...(attachments.length > 0 && { attachments }) };
  return log.create(
    { type: "run.created", projectId, taskId, task, ...origin, delivery, convention, ...extras },
    commandKey ?? app.takeCommandKey?.(),
    person,
    [...blobs, ...(read?.blobs ?? [])],
  );
}
