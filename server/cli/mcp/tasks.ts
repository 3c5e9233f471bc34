import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { z } from "zod";
import { variable, type Environment } from "../../config/environment";
import { UserFacingError } from "../../core/base/errors";
import { isRunnable } from "../../core/run/state";
import { summaryOf, type RunView, type Summary } from "../../core/views/view";
import { Connection } from "../connection";
import { doneOf } from "../options";
import { projectOf, targetOf } from "../project-of";
import { sendReview } from "../send-review";
import type { ReviewInput, TaskInput } from "./schemas";
import type { CallContext } from "./working-copy";

/** Many clients give up on a call after a minute. */
const PATIENCE_MS = 45_000;

/**
 * Starts tasks and reviews, and looks at them, as the terminal does. With no server up, this process works on them. It holds the data
 * folder only for as long as that takes, since the person needs it for the dashboard.
 */
export class Tasks {
  private readonly connection: Connection;
  private readonly oneAtATime = pLimit(1);
  private readonly followed = new Map<string, Promise<void>>();

  constructor(
    private readonly repository: string,
    private readonly env: Environment,
    private readonly stopped: AbortSignal,
  ) {
    this.connection = new Connection(env);
  }

  async create({ goal, issue, target, protect, ...done }: z.infer<typeof TaskInput>): Promise<Summary> {
    const task = {
      ...{ goal, protect, done: doneOf(done, "accept, expect and refactor"), commandKey: randomUUID() },
      issue: issue === undefined ? undefined : { link: issue },
      target: target ?? (await targetOf(this.repository)),
      model: variable(this.env, "HOLDPOINT_MODEL") ?? null,
    };
    const view = await this.request({ follow: !this.connection.remote }, async () => {
      const { id: projectId } = await projectOf(this.connection, this.repository);
      return this.connection.request((api) => api.runs.create.mutate({ ...task, projectId }));
    });
    return summaryOf(view);
  }

  async get(runId: string): Promise<Summary> {
    return summaryOf(await this.request({ follow: false }, () => this.view(runId)));
  }

  submit(input: z.infer<typeof ReviewInput>, call: CallContext): Promise<Summary> {
    const request = { ...input, commandKey: randomUUID() };
    return this.onceChecked(call, () => sendReview(this.connection, this.repository, request));
  }

  review(runId: string | undefined, call: CallContext): Promise<Summary> {
    return this.onceChecked(call, async () => {
      if (runId !== undefined) {
        const view = await this.view(runId);
        if (view.kind === "review") return view;
        throw new UserFacingError("usage", `Run ${runId} is no review: use get_run.`);
      }
      const { id: projectId } = await projectOf(this.connection, this.repository, { forReview: true });
      const branch = await targetOf(this.repository);
      return this.connection.request((api) => api.runs.latestReview.query({ projectId, branch }));
    });
  }

  close(): Promise<void> {
    return this.oneAtATime(() => this.connection.close());
  }

  private view(runId: string): Promise<RunView> {
    return this.connection.request((api) => api.runs.get.query({ runId }));
  }

  /** The review that `find` gives, once it has ended or needs a person, or as it stands when patience runs out. */
  private async onceChecked({ signal }: CallContext, find: () => Promise<RunView>): Promise<Summary> {
    const view = await this.request({ follow: true }, find);
    if (!isRunnable(view.status)) return summaryOf(view);
    await Promise.race([this.followed.get(view.id), sleep(PATIENCE_MS, undefined, { signal, ref: false })]);
    return this.get(view.id);
  }

  private request({ follow }: { follow: boolean }, send: () => Promise<RunView>): Promise<RunView> {
    return this.oneAtATime(async () => {
      try {
        const view = await send();
        if (follow && isRunnable(view.status) && !this.followed.has(view.id))
          this.followed.set(view.id, this.follow(view));
        return view;
      } finally {
        await this.letGoIfIdle();
      }
    });
  }

  private async follow(from: RunView): Promise<void> {
    try {
      for (let view = from; isRunnable(view.status) && !this.stopped.aborted;) {
        const cursor = { runId: view.id, after: view.seq };
        ({ view } = await this.connection.request((api) => api.runs.follow.mutate(cursor, { signal: this.stopped })));
      }
    } catch (error) {
      if (!this.stopped.aborted) console.error(error);
    }
    this.followed.delete(from.id);
    await this.oneAtATime(() => this.letGoIfIdle());
  }

  private async letGoIfIdle(): Promise<void> {
    if (this.followed.size === 0) await this.connection.close();
  }
}
