import { isOnItsWayToLand, type RunState } from "../../run/state";
import type { TeamDatabase } from "../../store/postgres/database";
import { isOutage } from "../../store/postgres/faults";
import type { RunJob } from "../../store/postgres/jobs";
import type { Session } from "../session";
import type { Shift } from "../shift";
import { whyOverCap } from "./monthly-cap";

/** A job's claim on its run. It holds for as long as the run stays in the line that the job came from. */
export class Ticket implements Shift {
  readonly isOutage = isOutage;
  /** The run's last event before this ticket started it. */
  startedAfter = Infinity;

  constructor(
    private readonly database: TeamDatabase,
    readonly workerId: string,
    readonly job: RunJob,
  ) {}

  /** A run that is working has a worker, until a sweep says otherwise. */
  mayStart(run: RunState): boolean {
    const starts = run.status === "queued" && isOnItsWayToLand(run) === this.job.lands;
    this.startedAfter = starts ? run.seq : Infinity;
    return starts;
  }

  async goesOn(run: RunState, session: Session): Promise<boolean> {
    if (!this.job.lands) session.overCap = await whyOverCap(this.database, run.projectId, run.spending.last.usd);
    return isOnItsWayToLand(run) === this.job.lands;
  }
}
