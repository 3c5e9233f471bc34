import { whyUnpriced } from "../agents/models/pricing";
import type { ModelConnection } from "../config/model-connection";
import { overMonthlyCap, unpricedUnderCap } from "../core/run/budget";
import type { TeamTransaction } from "../store/database";
import { spentThisMonth } from "../store/postgres/spending";
import { getProject } from "../store/projects";

/** Why the project may not ask these models, or null. */
export async function whyOverCap(
  database: TeamTransaction,
  projectId: string,
  models: readonly ModelConnection[],
): Promise<string | null> {
  const { monthlyCap } = (await getProject(database, projectId)).settings;
  if (typeof monthlyCap !== "number") return null;
  for (const model of models) {
    if (await whyUnpriced(model)) return unpricedUnderCap(model.name);
  }
  return overMonthlyCap(monthlyCap, await spentThisMonth(database, projectId));
}
