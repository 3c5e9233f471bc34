import type { TeamTransaction } from "../database";
import { Prisma } from "../generated/client";

/** YYYY-MM, in UTC. */
export const monthOf = (time: number): string => new Date(time).toISOString().slice(0, 7);

export function addSpending(projectId: string, time: number, usd: number): Prisma.Sql {
  return Prisma.sql`
    INSERT INTO "Spending" ("projectId", "month", "usd") VALUES (${projectId}, ${monthOf(time)}, ${usd})
    ON CONFLICT ("projectId", "month") DO UPDATE SET "usd" = "Spending"."usd" + excluded."usd"`;
}

export async function spentThisMonth(database: TeamTransaction, projectId: string): Promise<number> {
  const where = { projectId_month: { projectId, month: monthOf(Date.now()) } };
  return (await database.spending.findUnique({ where }))?.usd ?? 0;
}
