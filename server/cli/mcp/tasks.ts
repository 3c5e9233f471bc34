import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type { z } from "zod";
import { variable, type Environment } from "../../config/environment";
import { isRunnable } from "../../core/run/state";
import { summaryOf, type RunView, type Summary } from "../../core/views/view";
import { Connection } from "../connection";
import { doneOf } from "../options";
import { projectOf, targetOf } from "../project-of";
import type { TaskInput } from "./schemas";

/**
 * Starts tasks and looks at them, as the terminal does. With no server up, this process works on them. It holds the data
 * folder only for as long as that takes, since the person needs it for the dashboard.
 */
export class Tasks {
  private readonly connection: Connection;
  private readonly oneAtATime = pLimit(1);
  private readonly followed = new Set<string>();

  constructor(
    private readonly repository: string,
    private readonly env: Environment,
    private readonly stopped: AbortSignal,
  ) {
    this.connection = new Connection(env);
  }

  async create({ goal, target, protect, ...done }: z.infer<typeof TaskInput>): Promise<Summary> {
    const task = {
      ...{ goal, protect, done: doneOf(done, "accept, expect and refactor"), commandKey: randomUUID() },
      target: target ?? (await targetOf(this.repository)),
      model: variable(this.env, "HOLDPOINT_MODEL") ?? null,
    };
    return this.request({ follow: true }, async () => {
      const { id: projectId } = await projectOf(this.connection, this.repository);
      return this.connection.request((api) => api.runs.create.mutate({ ...task, projectId }));
    });
  }

  get(runId: string): Promise<Summary> {
    return this.request({ follow: false }, () => this.connection.request((api) => api.runs.get.query({ runId })));
  }

  close(): Promise<void> {
    return this.oneAtATime(() => this.connection.close());
  }

  private request({ follow }: { follow: boolean }, send: () => Promise<RunView>): Promise<Summary> {
    return this.oneAtATime(async () => {
      try {
        const view = await send();
        if (follow && !this.connection.remote) void this.follow(view);
        return summaryOf(view);
      } finally {
        await this.letGoIfIdle();
      }
    });
  }

  private async follow(from: RunView): Promise<void> {
    this.followed.add(from.id);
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
