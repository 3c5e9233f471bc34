import { createHash } from "node:crypto";
import { z } from "zod";
import { applyEdits, type Edit } from "../core/base/edits";
import { UserFacingError } from "../core/base/errors";
import { refuseField } from "../core/base/faults";
import { repositoryName } from "../core/base/location";
import { AgentName, BUILTIN_AGENT } from "../core/model/agent-name";
import { LandAs, PullSettings } from "../core/model/delivery";
import { McpSettings } from "../core/model/mcp";
import { Routes } from "../core/model/model-name";
import { Policy } from "../core/model/policy";
import { ProfileOverrides } from "../core/model/profile";
import { distinctName } from "../core/model/project-name";
import { newId, type Database, type Transaction } from "./database";
import { isPostgres } from "./dialect";
import type { Project as ProjectRow } from "./generated/client";
import { describeDeletion } from "./run-queries";

export const ProjectSettings = z.object({
  profile: ProfileOverrides.default({}),
  policy: Policy.default({}),
  routes: Routes.default({}),
  /** The agent of a task that names none. */
  agent: AgentName.default(BUILTIN_AGENT),
  land: LandAs.default("merge"),
  pullRequests: PullSettings.optional(),
  /** A person agreed to run this project's code with no sandbox, should the machine have none. */
  sandboxWaived: z.boolean().default(false),
  /** Holdpoint made the repository itself, for the scripted example. */
  example: z.boolean().default(false),
  /** Exact commands that need no checkpoint. */
  allowedCommands: z.array(z.string()).default([]),
  ...McpSettings.shape,
  /** MCP tools that need no checkpoint, as "server/tool". */
  allowedTools: z.array(z.string()).default([]),
  /** In a team: nobody approves a task of their own. */
  separateApprover: z.boolean().optional(),
  /** In a team: dollars for a calendar month. */
  monthlyCap: z.number().nullable().optional(),
});
export type ProjectSettings = z.infer<typeof ProjectSettings>;

export interface Project {
  id: string;
  /** No two projects have the same one, so whatever shows a project shows this. */
  name: string;
  location: string;
  target: string;
  settings: ProjectSettings;
  /** It takes no new runs. */
  archived: boolean;
}

function fromRow(row: ProjectRow, others: readonly ProjectRow[]): Project {
  const { id, location, target, archivedAt } = row;
  const settings = ProjectSettings.parse(JSON.parse(row.settings));
  return { id, name: distinctName(row, others), location, target, settings, archived: archivedAt !== null };
}

export const placeOf = (location: string): string => createHash("sha256").update(location).digest("hex");

export async function listProjects(database: Transaction): Promise<Project[]> {
  const rows = await database.project.findMany({ orderBy: [{ name: "asc" }, { createdAt: "asc" }] });
  return rows.map((row) => fromRow(row, rows));
}

export async function getProject(database: Transaction, id: string): Promise<Project> {
  const row = await database.project.findUnique({ where: { id } });
  if (row) return fromRow(row, await database.project.findMany({ where: { name: row.name, id: { not: id } } }));
  const deleted = await describeDeletion(database, id);
  const message = deleted ? `This project ${deleted}.` : `There is no project ${id}: add the repository first.`;
  throw new UserFacingError("not_found", message);
}

/** Adding a repository twice gives the same project. */
export async function ensureProject(
  database: Database,
  location: string,
  target: string,
  example = false,
): Promise<Project> {
  const settings = JSON.stringify({ example });
  const create = { id: newId(), name: repositoryName(location), location, target, settings, createdAt: new Date() };
  return database.$transaction(async (transaction) => {
    const { id } = await transaction.project.upsert({ where: { location }, create, update: { location } });
    // Deleting a project and adding it again must not start its month's spending anew.
    if (id === create.id && isPostgres(transaction)) {
      await transaction.$executeRaw`
        UPDATE "Spending" SET "projectId" = ${id}
        WHERE "projectId" = (SELECT id FROM "Deletion" WHERE place = ${placeOf(location)} ORDER BY at DESC LIMIT 1)`;
    }
    return getProject(transaction, id);
  });
}

export function renameProject(
  database: Database,
  id: string,
  wanted: string,
  edits: readonly Edit[],
): Promise<Project> {
  return database.$transaction(async (transaction) => {
    // A write, so that the row is locked against other processes from before it is read.
    await transaction.project.updateMany({ where: { id }, data: { id } });
    const project = await getProject(transaction, id);
    const { name } = applyEdits(project, { name: wanted }, edits);
    if (name === project.name) return project;
    const namesake = await transaction.project.findFirst({ where: { name, id: { not: id } } });
    const other = namesake ?? (await listProjects(transaction)).find((listed) => listed.name === name);
    if (other) refuseField(["name"], `The project at ${other.location} has that name: choose another.`);
    await transaction.project.update({ where: { id }, data: { name } });
    return getProject(transaction, id);
  });
}

export function archiveProject(database: Database, id: string, archived: boolean): Promise<Project> {
  return database.$transaction(async (transaction) => {
    await transaction.project.updateMany({ where: { id }, data: { archivedAt: archived ? new Date() : null } });
    return getProject(transaction, id);
  });
}

export async function updateProject(
  transaction: Transaction,
  id: string,
  change: (project: Project) => { location?: string; target?: string; settings?: Partial<ProjectSettings> },
): Promise<Project> {
  // A write, so that the row is locked against other processes from before it is read.
  await transaction.project.updateMany({ where: { id }, data: { id } });
  const project = await getProject(transaction, id);
  const { location, target, settings } = change(project);
  const data = { location, target, settings: JSON.stringify({ ...project.settings, ...settings }) };
  await transaction.project.update({ where: { id }, data });
  return getProject(transaction, id);
}
