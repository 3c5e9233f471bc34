import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import { repositoryName } from "../core/base/location";
import { LandAs } from "../core/model/delivery";
import { McpSettings } from "../core/model/mcp";
import { Routes } from "../core/model/model-name";
import { Policy } from "../core/model/policy";
import { ProfileOverrides } from "../core/model/profile";
import { newId, type Database, type Transaction } from "./database";
import type { Project as ProjectRow } from "./generated/client";

export const ProjectSettings = z.object({
  profile: ProfileOverrides.default({}),
  policy: Policy.default({}),
  routes: Routes.default({}),
  land: LandAs.default("merge"),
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
  name: string;
  location: string;
  target: string;
  settings: ProjectSettings;
}

function fromRow({ id, name, location, target, settings }: ProjectRow): Project {
  return { id, name, location, target, settings: ProjectSettings.parse(JSON.parse(settings)) };
}

export async function listProjects(database: Database): Promise<Project[]> {
  return (await database.project.findMany({ orderBy: [{ name: "asc" }, { createdAt: "asc" }] })).map(fromRow);
}

export async function getProject(database: Transaction, id: string): Promise<Project> {
  const row = await database.project.findUnique({ where: { id } });
  if (!row) throw new UserFacingError("not_found", `There is no project ${id}: add the repository first.`);
  return fromRow(row);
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
  return fromRow(
    await database.$transaction((tx) => tx.project.upsert({ where: { location }, create, update: { location } })),
  );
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
  return fromRow(await transaction.project.update({ where: { id }, data }));
}
