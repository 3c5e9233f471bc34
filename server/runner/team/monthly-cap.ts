import { overMonthlyCap } from "../../run/budget";
import type { TeamTransaction } from "../../store/database";
import { spentThisMonth } from "../../store/postgres/spending";
import { getProject } from "../../store/projects";

/** Why the project may make no request that costs `next`, or null. */
export async function whyOverCap(database: TeamTransaction, projectId: string, next = 0): Promise<string | null> {
  const { monthlyCap } = (await getProject(database, projectId)).settings;
  return typeof monthlyCap === "number"
    ? overMonthlyCap(monthlyCap, await spentThisMonth(database, projectId), next)
    : null;
}
