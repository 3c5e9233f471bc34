import { z } from "zod";
import { EXAMPLE_TASK } from "../agents/models/example-script";
import { resolveModel, routesOfTask } from "../config/model-connection";
import { refuse } from "../core/base/errors";
import { MOST } from "../core/base/size-limits";
import { Route, SCRIPTED_MODEL } from "../core/model/conversation";
import { LandAs, type Delivery } from "../core/model/delivery";
import { isDeliveryBranch } from "../core/model/landing-branch";
import { ModelName } from "../core/model/model-name";
import { strictest, underPolicy } from "../core/model/policy";
import { DEFAULT_LIMITS, LimitsChange, Task } from "../core/model/task";
import type { EventOf } from "../core/run/events";
import type { RunState } from "../core/run/state";
import { deliveryRemote } from "../landing/land";
import { readConvention } from "../landing/user-commit";
import type { Clone } from "../repository/clone";
import { createExampleRepository } from "../repository/example";
import { readRepositoryConfig } from "../repository/profile/repository-config";
import { describeBranch } from "../repository/reviewed-branch";
import { newId } from "../store/database";
import { isPostgres } from "../store/dialect";
import { ensureProject, getProject } from "../store/projects";
import { whyOverCap } from "../team/monthly-cap";
import type { CommandContext } from "./context";

// Starting a run takes more than the pure core can do: a look at the repository.

export const NewTask = z.object({
  projectId: z.string(),
  goal: Task.shape.goal,
  done: Task.shape.done,
  target: z.string().trim().min(1, "The target is empty: name a branch.").optional(),
  protect: z
    .array(Task.shape.protect.element.max(MOST.pathCharacters, "A protected path is longer than any path can be."))
    .default([]),
  priority: Task.shape.priority.default(0),
  limits: LimitsChange.default({}),
  model: ModelName.nullable().default(null),
  routes: z.partialRecord(Route, ModelName).default({}),
  /** In place of the project's own way to land. */
  land: LandAs.optional(),
  /** The run whose task this is another go at. */
  again: z.string().optional(),
  reviewPlan: z.boolean().default(false),
  yes: z.boolean().default(false),
  noSandbox: z.boolean().default(false),
});
export type NewTask = z.infer<typeof NewTask>;

export async function startTask(app: CommandContext, asked: NewTask, commandKey?: string): Promise<RunState> {
  const { home, env } = app.config;
  const { database } = app.store;
  const { settings } = await getProject(database, asked.projectId);
  const request = { ...asked, routes: routesOfTask(env, asked, settings.routes) };
  // A missing model or key is refused now, and not after a long install.
  const models = Route.options.map((route) => resolveModel(home, env, route, request));
  const overCap = isPostgres(database) && (await whyOverCap(database, asked.projectId, models));
  if (overCap) refuse(overCap);
  return createRun(app, request, { review: null }, commandKey);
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

/** Takes a branch, whoever wrote it, through the same gate and merge checkpoint. */
export async function startReview(
  app: CommandContext,
  request: { projectId: string; branch: string; target?: string },
  commandKey?: string,
): Promise<RunState> {
  const project = await getProject(app.store.database, request.projectId);
  const target = request.target ?? project.target;
  const review = await describeBranch(await app.clones.open(project.location), request.branch, target);
  const task = NewTask.parse({
    projectId: project.id,
    target,
    goal: `Review ${review.branch}`,
    done: { kind: "refactor" },
  });
  return createRun(app, task, { review }, commandKey);
}

export async function createRun(
  { store: { database, log }, clones, person }: CommandContext,
  { projectId, again, land, ...request }: NewTask,
  origin: Pick<EventOf<"run.created">, "review" | "undoes">,
  commandKey?: string,
): Promise<RunState> {
  const project = await getProject(database, projectId);
  const target = request.target ?? project.target;
  const clone = await clones.open(project.location);
  const tip = await clone.fetchTip(target);
  const config = await readRepositoryConfig(clone, tip);
  const limits = { ...DEFAULT_LIMITS, ...config.limits, ...request.limits };
  const { policy, separateApprover } = project.settings;
  const task = underPolicy(
    { ...request, target, limits },
    strictest(config.policy, policy, { allowYes: !separateApprover }),
  );
  const taskId = again ? (await log.state(again)).taskId : newId();
  const delivery = await deliveryOf(clone, target, land ?? project.settings.land);
  const convention = await readConvention(clone, tip);
  return log.create(
    { type: "run.created", projectId, taskId, task, ...origin, delivery, convention },
    commandKey,
    person,
  );
}

async function deliveryOf(clone: Clone, target: string, land: LandAs): Promise<Delivery | undefined> {
  const extend = isDeliveryBranch(target);
  if (land === "merge" && !extend) return undefined;
  return { extend, remote: await deliveryRemote(clone, target, land) };
}
