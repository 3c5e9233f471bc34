import { refuse } from "../core/base/errors";
import { Identity } from "../core/model/commit";
import { asideOf } from "../core/run/answering";
import type { RunView } from "../core/views/view";
import { removeUnusedBlobs } from "./blobs";
import { inBatches, type Database, type Transaction } from "./database";
import { isPostgres } from "./dialect";
import { readEventRows } from "./event-rows";
import { Prisma } from "./generated/client";
import { removeProjection } from "./projection";
import { getProject, placeOf } from "./projects";
import { getView } from "./run-queries";

const DELETED_ASIDE = "[A question that has been deleted]";

/** A run that goes on from a copy of another's conversation: a follow-up, or a question about it. */
export interface Follower {
  id: string;
  isQuestion: boolean;
}

/** The runs that follow this one, and those that follow them. It reads no log as a whole, since one may be damaged. */
export async function followersOf(database: Transaction, projectId: string, runId: string): Promise<Follower[]> {
  const ofProject = Prisma.sql`"runId" IN (SELECT "id" FROM "Run" WHERE "projectId" = ${projectId})`;
  const rows = await readEventRows(database, Prisma.sql`${ofProject} AND "seq" = 1 AND "data" LIKE '%"follows":"%'`);
  const all = rows.map(({ runId: id, data }) => {
    return { id, follows: /"follows":"(\w+)"/.exec(data)?.[1], isQuestion: data.includes('"question":true') };
  });
  const below = (id: string): Follower[] =>
    all.filter(({ follows }) => follows === id).flatMap((follower) => [follower, ...below(follower.id)]);
  return below(runId);
}

/** Deletes a run with its `followers`, which must be all that it has. Their files are left to each data folder. */
export async function removeRun(
  transaction: Transaction,
  runId: string,
  followers: readonly string[],
  person: Identity | undefined,
): Promise<void> {
  const view = await getView(transaction, runId);
  const { projectId } = view;
  const added = (await followersOf(transaction, projectId, runId)).find(({ id }) => !followers.includes(id));
  if (added) refuse(`Run ${added.id} has just begun to follow run ${runId}: look at it, and delete again.`);
  const ids = [runId, ...followers];
  const installs = await transaction.event.count({ where: { runId: { in: ids }, type: "install.started" } });
  const record = { projectId, runs: 1, hasPackages: installs > 0, ...signed(person) };
  await removeRows(transaction, ids);
  if (view.follows) await removeMentions(transaction, view, view.follows);
  await transaction.deletion.createMany({ data: ids.map((id) => ({ id, ...record })) });
}

/** What the project has spent stays, should it be added again. */
export async function removeProject(transaction: Transaction, id: string, person: Identity | undefined): Promise<void> {
  const { name, location } = await getProject(transaction, id);
  const runs = await transaction.run.findMany({ where: { projectId: id }, select: { id: true } });
  const runIds = runs.map((run) => run.id);
  await removeRows(transaction, runIds);
  await transaction.rollup.deleteMany({ where: { projectId: id } });
  await transaction.project.delete({ where: { id } });
  if (isPostgres(transaction)) await transaction.baseCheck.deleteMany({ where: { projectId: id } });
  const known = { name: isPostgres(transaction) ? name : null, place: placeOf(location) };
  const record = { id, projectId: id, runs: runs.length, hasPackages: true, ...known, ...signed(person) };
  await transaction.deletion.create({ data: record });
  // So that a link to one of its runs can say what became of it. The project's record has counted them.
  const ofRun = { projectId: id, runs: 0, hasPackages: false, ...signed(person) };
  for (const batch of inBatches(runIds))
    await transaction.deletion.createMany({ data: batch.map((runId) => ({ id: runId, ...ofRun })) });
}

function signed(person: Identity | undefined): { person: string | null; at: Date } {
  return { person: person ? JSON.stringify(Identity.parse(person)) : null, at: new Date() };
}

async function removeRows(transaction: Transaction, runIds: readonly string[]): Promise<void> {
  // The projections go first. A writer that comes later then finds no run, and one that came earlier has committed.
  for (const id of runIds) await removeProjection(transaction, id);
  for (const batch of inBatches(runIds)) {
    const where = { runId: { in: batch } };
    await transaction.event.deleteMany({ where });
    await transaction.blobUse.deleteMany({ where });
    if (isPostgres(transaction)) await transaction.hold.deleteMany({ where });
  }
  for (const { id, row } of await transaction.notice.findMany()) {
    if (runIds.some((runId) => row.includes(`"id":"${runId}"`))) await transaction.notice.deleteMany({ where: { id } });
  }
  await removeUnusedBlobs(transaction);
}

/** The run that a question was about holds its words, and agents that went on from there were told its answer. */
async function removeMentions(transaction: Transaction, question: RunView, about: string): Promise<void> {
  const asked = { runId: about, type: "question.asked", data: { contains: `"runId":"${question.id}"` } };
  const data = JSON.stringify({ runId: question.id, text: "", deleted: true });
  await transaction.event.updateMany({ where: asked, data: { data } });
  await transaction.run.updateMany({ where: { id: about }, data: { projection: 0 } });
  if (question.answer === null) return;

  const told = JSON.stringify(asideOf(question.goal, question.answer)).slice(1, -1);
  for (const id of [about, ...(await followersOf(transaction, question.projectId, about)).map((run) => run.id)]) {
    await transaction.$executeRaw`
      UPDATE "Event" SET "data" = replace("data", ${told}, ${DELETED_ASIDE})
      WHERE "runId" = ${id} AND "type" LIKE 'conversation.%'`;
  }
}

export interface DeletionRecord {
  id: string;
  kind: "run" | "project";
  projectId: string;
  /** Null while the project is there, and for one person. */
  projectName: string | null;
  runs: number;
  person: Identity | null;
  at: number;
}

/** Those of these runs and projects that have been deleted. */
export async function deletedAmong(database: Database, ids: readonly string[]): Promise<string[]> {
  const rows = await database.deletion.findMany({ where: { id: { in: [...ids] } }, select: { id: true } });
  return rows.map(({ id }) => id);
}

/** Newest first, without the runs that went with their project. */
export async function listDeletions(database: Database): Promise<DeletionRecord[]> {
  const rows = await database.deletion.findMany({
    where: { OR: [{ runs: { gt: 0 } }, { place: { not: null } }] },
    orderBy: { at: "desc" },
  });
  const names = new Map(rows.map(({ id, name }) => [id, name]));
  return rows.map(({ id, projectId, runs, person, at }) => ({
    id,
    kind: id === projectId ? "project" : "run",
    projectId,
    projectName: names.get(projectId) ?? null,
    runs,
    person: person ? Identity.parse(JSON.parse(person)) : null,
    at: at.getTime(),
  }));
}
