import { findAgent } from "../agents/acp/catalogue";
import { applyEdits, isSame, type Edit } from "../core/base/edits";
import { UserFacingError } from "../core/base/errors";
import { forField, valueAt } from "../core/base/faults";
import { BUILTIN_AGENT } from "../core/model/agent-name";
import { McpSettings } from "../core/model/mcp";
import { requireIgnoredFiles } from "../repository/inspect";
import { requireFreeName } from "../repository/profile/resolve";
import type { App } from "../runner/app";
import { getProject, ProjectSettings, updateProject, type Project } from "../store/projects";
import { parseJson } from "../system/json-file";

/** With `edits`, only those values of the change count. Without, each setting that it has replaces the saved one. */
export async function editProject(
  { store: { database }, clones, config }: App,
  projectId: string,
  change: { target?: string; settings?: Partial<ProjectSettings> },
  edits?: readonly Edit[],
): Promise<Project> {
  const { location, settings } = await getProject(database, projectId);
  const { target, settings: { profile: { copy = [], checks = {} } = {} } = {} } = change;
  if (target !== undefined) await (await clones.open(location)).origin.branchTip(target);
  const agent = change.settings?.agent ?? settings.agent;
  if (![settings.agent, BUILTIN_AGENT].includes(agent)) findAgent(config.home, agent);
  // A file that was named earlier and has gone since must not keep the rest from being saved.
  const added = copy.filter((path) => !settings.profile.copy?.includes(path));
  await forField(["copy"], () => requireIgnoredFiles(location, added));
  for (const name of Object.keys(checks)) await forField(["checks", name], () => requireFreeName(name));

  return database.$transaction((transaction) =>
    updateProject(transaction, projectId, (latest) => {
      if (!edits) return change;
      const merged = applyEdits(latest, change, edits);
      return { target: merged.target, settings: ProjectSettings.parse(merged.settings) };
    }),
  );
}

function requireServers(settings: McpSettings): McpSettings {
  const stray = Object.entries(settings.mcpChecks).find(
    ([, { server }]) => !Object.hasOwn(settings.mcpServers, server),
  );
  if (!stray) return settings;
  throw new UserFacingError(
    "usage",
    `The check ${stray[0]} needs the server ${stray[1].server}: add it to mcpServers.`,
  );
}

export function readMcpText(text: string): McpSettings {
  return requireServers(parseJson(Buffer.from(text.trim() || "{}"), McpSettings, "The text"));
}

/** Each server and each check is saved whole, and only if it differs from how it `was`. */
export function editMcp({ store }: App, projectId: string, text: string, was?: object): Promise<Project> {
  const typed = readMcpText(text);
  const edits = (["mcpServers", "mcpChecks"] as const)
    .flatMap((part) => Object.keys({ ...(valueAt(was, [part]) as object), ...typed[part] }).map((name) => [part, name]))
    .map((path) => ({ path, was: valueAt(was, path) }))
    .filter((edit) => !isSame(edit.was, valueAt(typed, edit.path)));
  return store.database.$transaction((transaction) =>
    updateProject(transaction, projectId, ({ settings }) => ({
      settings: was ? requireServers(applyEdits(settings, typed, edits)) : typed,
    })),
  );
}
