import pLimit from "p-limit";
import {
  BaseCheck,
  BaseCheckProgress,
  notBegun,
  type BaseCheckNews,
  type BaseCheckService,
  type BaseCheckStatus,
} from "../runner/base-checks";
import type { TeamDatabase } from "../store/postgres/database";
import { baseCheckJob } from "../store/postgres/jobs";
import type { Project } from "../store/projects";

/** For a web process, which runs no code of a repository: it asks a worker, and reads what that found. */
export class SharedBaseChecks implements BaseCheckService {
  constructor(private readonly database: TeamDatabase) {}

  async status({ id: projectId, settings }: Project): Promise<BaseCheckStatus> {
    const row = await this.database.baseCheck.findUnique({ where: { projectId } });
    const unprotected = await this.database.worker.count({ where: { sandboxProblem: { not: null } } });
    return {
      progress: row?.progress ? progressIn(row.progress) : null,
      latest: row?.latest ? BaseCheck.nullable().catch(null).parse(JSON.parse(row.latest)) : null,
      needsConsent: unprotected > 0 && !settings.sandboxWaived,
    };
  }

  async start(project: Project): Promise<void> {
    if ((await this.status(project)).needsConsent) return;
    const projectId = project.id;
    const progress = "Waiting for a worker";
    await this.database.$transaction(async (transaction) => {
      await transaction.baseCheck.upsert({
        where: { projectId },
        create: { projectId, progress },
        update: { progress },
      });
      await transaction.$executeRaw(baseCheckJob(projectId));
    });
  }
}

/** It is plain words until a worker takes the check up. */
function progressIn(stored: string): BaseCheckProgress {
  return stored.startsWith("{") ? BaseCheckProgress.parse(JSON.parse(stored)) : { ...notBegun(stored), isQueued: true };
}

/** For a worker: stores what its own checks report, in order. */
export function shareBaseChecks(database: TeamDatabase): (projectId: string, news: BaseCheckNews) => Promise<void> {
  const inOrder = pLimit(1);
  return (projectId, news) =>
    inOrder(async () => {
      // The project may have been deleted during its check.
      if ((await database.project.count({ where: { id: projectId } })) === 0) return;
      const update =
        "latest" in news
          ? { latest: JSON.stringify(news.latest) }
          : { progress: news.progress && JSON.stringify(news.progress) };
      await database.baseCheck.upsert({ where: { projectId }, create: { projectId, ...update }, update });
    });
}
