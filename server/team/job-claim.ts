import type { ModelConnection } from "../config/model-connection";
import type { Requester, Role } from "../core/model/roles";
import { isOnItsWayToLand, type RunState } from "../core/run/state";
import type { Claim } from "../runner/claim";
import type { TeamDatabase } from "../store/postgres/database";
import { isOutage } from "../store/postgres/faults";
import type { RunJob } from "../store/postgres/jobs";
import { presentRole } from "./accounts/standing";
import { whyOverCap } from "./monthly-cap";

/** A job's claim on its run. It holds for as long as the run stays in the line that the job came from. */
export class JobClaim implements Claim {
  readonly isOutage = isOutage;
  /** The run's last event before this claim started it. */
  startedAfter = Infinity;

  constructor(
    private readonly database: TeamDatabase,
    readonly workerId: string,
    readonly job: RunJob,
    /** Has the worker leave a project's jobs to others for a while. */
    private readonly avoid: (projectId: string) => void,
  ) {}

  /** A run that is working has a worker, until a sweep says otherwise. */
  mayStart(run: RunState): boolean {
    const starts = run.status === "queued" && isOnItsWayToLand(run) === this.job.lands;
    this.startedAfter = starts ? run.seq : Infinity;
    return starts;
  }

  goesOn(run: RunState): Promise<boolean> {
    return Promise.resolve(isOnItsWayToLand(run) === this.job.lands);
  }

  whyOverCap(projectId: string, model: ModelConnection): Promise<string | null> {
    return whyOverCap(this.database, projectId, [model]);
  }

  roleOf(person: Requester): Promise<Role | null> {
    return presentRole(this.database, person);
  }

  /** A broken worker fails quickly, and so would otherwise take every run in the queue and block it. */
  async passesOn({ projectId, recovery: { unfitWorkers } }: RunState): Promise<boolean> {
    const untried = await this.database.worker.count({ where: { id: { notIn: [...unfitWorkers, this.workerId] } } });
    if (untried > 0) this.avoid(projectId);
    return untried > 0;
  }
}
