import type { Environment } from "../../config/environment";
import type { Saved } from "../../config/stored-settings";
import { refuse } from "../../core/base/errors";
import { evolve, fold } from "../../core/run/evolve";
import { inBatches, type Database, type TeamTransaction } from "../database";
import { RunLog } from "../log";
import { project } from "../projection";
import type { TeamDatabase } from "./database";
import { changeSaved } from "./settings";
import { assignmentOf } from "./shared-log";
import { addSpending } from "./spending";

const PAGE = 200;
/** Blobs and prompts can be megabytes each. */
const LARGE_PAGE = 50;
const LONGEST_COPY_MS = 24 * 60 * 60_000;

export interface Copied {
  projects: number;
  runs: number;
  events: number;
  blobs: number;
}

async function countAll(database: Database | TeamTransaction): Promise<Copied> {
  return {
    projects: await database.project.count(),
    runs: await database.run.count(),
    events: await database.event.count(),
    blobs: await database.blob.count(),
  };
}

/** Copies everything or nothing. The source must have no other writer meanwhile. */
export function copyHistory(from: Database, saved: Saved, to: TeamDatabase, env: Environment): Promise<Copied> {
  const copy = async (transaction: TeamTransaction): Promise<Copied> => {
    await transaction.$executeRaw`LOCK TABLE "Project" IN EXCLUSIVE MODE`;
    if ((await transaction.project.count()) > 0)
      refuse("The PostgreSQL database has projects already: copy into one that has none.");
    // What the team has set already wins. A key belongs to the server that it was entered for.
    await changeSaved(transaction, env, (own) =>
      Object.keys({ ...own.settings, ...own.keys }).length > 0 ? own : saved,
    );
    await transaction.project.createMany({ data: await from.project.findMany() });
    await copyBlobs(from, transaction);
    await copyRuns(from, transaction);
    await transaction.deletion.createMany({ data: await from.deletion.findMany() });
    const notices = await from.notice.findMany({ orderBy: { id: "asc" } });
    await transaction.notice.createMany({ data: notices.map((notice) => ({ ...notice, id: undefined })) });

    const source = await countAll(from);
    const copied = await countAll(transaction);
    if (JSON.stringify(source) !== JSON.stringify(copied))
      refuse(`Nothing was copied, since only ${JSON.stringify(copied)} of ${JSON.stringify(source)} arrived.`);
    return copied;
  };
  return to.$transaction((transaction) => copy(transaction as TeamTransaction), { timeout: LONGEST_COPY_MS });
}

async function copyBlobs(from: Database, to: TeamTransaction): Promise<void> {
  for await (const data of pages((page) => from.blob.findMany(page))) await to.blob.createMany({ data });
  for await (const data of pages((page) => from.piece.findMany(page))) await to.piece.createMany({ data });
  for (const data of inBatches(await from.blobUse.findMany())) await to.blobUse.createMany({ data });
}

async function* pages<Row extends { id: string }>(
  read: (page: { where: { id: { gt: string } }; orderBy: { id: "asc" }; take: number }) => Promise<Row[]>,
): AsyncGenerator<Row[]> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const rows: Row[] = await read({ where: { id: { gt: after } }, orderBy: { id: "asc" }, take: LARGE_PAGE });
    yield rows;
    after = rows.at(-1)?.id;
  }
}

/** The events go over as they are stored. All else is projected from them anew, in the order of the runs' creation. */
async function copyRuns(from: Database, to: TeamTransaction): Promise<void> {
  const log = new RunLog(from);
  for (let after: number | undefined = 0; after !== undefined;) {
    const runs: { id: string; number: number }[] = await from.run.findMany({
      where: { number: { gt: after } },
      orderBy: { number: "asc" },
      take: PAGE,
      select: { id: true, number: true },
    });
    for (const { id } of runs) {
      const events = await log.read(id);
      for (let seq = 0; seq < events.length; seq += LARGE_PAGE) {
        const where = { runId: id, seq: { gt: seq, lte: seq + LARGE_PAGE } };
        await to.event.createMany({ data: await from.event.findMany({ where }) });
      }
      let run = fold(events.slice(0, 1));
      for (const event of events.slice(1)) {
        const spent = run.work.spending.pricedUsd;
        run = evolve(run, event);
        const usd = run.work.spending.pricedUsd - spent;
        if (usd > 0) await to.$executeRaw(addSpending(run.projectId, event.at, usd));
      }
      await project(to, run, null);
      for (const statement of assignmentOf(null, run)) await to.$executeRaw(statement);
    }
    after = runs.at(-1)?.number;
  }
}
