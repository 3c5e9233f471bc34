import { existsSync } from "node:fs";
import { count } from "../../core/base/text";
import type { Machine } from "../../workspace/machine";
import { installTool, toolFolder } from "../../workspace/tools";
import type { AgentDescription } from "./description";

export function isInstalled(home: string, { packages }: AgentDescription): boolean {
  return packages.length === 0 || existsSync(toolFolder(home, packages));
}

/** Gives the folder of the agent's packages, or null if it has none. */
export async function installAgent(
  machine: Machine,
  agent: AgentDescription,
  { signal, onProgress }: { signal: AbortSignal; onProgress: (text: string) => void },
): Promise<string | null> {
  const { label, packages, megabytes } = agent;
  if (packages.length === 0) return null;
  const doing = `Installing ${label}${megabytes ? `, ${megabytes} MB` : ""}`;
  if (!isInstalled(machine.home, agent)) onProgress(doing);
  let fetched = 0;
  return installTool(machine, packages, {
    signal,
    whyBroken: `${label} could not be set up on this machine.`,
    onOutput(text) {
      const more = text.match(/ GET 200 \S+\.tgz/g)?.length ?? 0;
      fetched += more;
      if (more > 0) onProgress(`${doing}: ${count(fetched, "package")} fetched`);
    },
  });
}
