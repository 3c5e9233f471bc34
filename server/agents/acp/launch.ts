import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserFacingError } from "../../core/base/errors";
import { isWithin } from "../../gate/paths";
import type { Mount } from "../../sandbox/command";
import type { SandboxProcess } from "../../sandbox/sandbox";
import type { ServiceContext } from "../../services/context";
import { exampleVariables, settingWords } from "../../services/example-variables";
import { withServices } from "../../services/with-services";
import type { Workspace } from "../../workspace/workspace";
import type { Gateway } from "../gateway/gateway";
import type { AgentDescription, Launch, Surroundings } from "./description";
import { AGENT_ROOT, OWN_FOLDER } from "./paths";

/** The sandbox has a loopback of its own, so this need only be one that no project's server wants. */
const GATEWAY_PORT = 24_653;

export interface Place extends ServiceContext {
  /** The agent's packages, if it has any. */
  installed: string | null;
  /** A folder for this one start, which the agent can read. */
  own: string;
  /** Its `/tmp`, which holds its home folder and so its saved conversation. */
  tmp: string;
  gateway: Gateway;
  model: Surroundings["model"];
  tools: Surroundings["tools"];
}

/** Starts an agent in a workspace, with the project's throw-away services and with no way out but the gateway. */
export async function launchAgent(
  agent: AgentDescription,
  place: Place,
): Promise<{ process: SandboxProcess; launch: Launch }> {
  const { workspace, installed, own, gateway, model, tools, tmp } = place;
  const packages = join(installed ?? OWN_FOLDER, "node_modules");
  const launch = agent.launch({
    packages,
    model,
    tools,
    url: `http://127.0.0.1:${GATEWAY_PORT}`,
    key: gateway.token,
    settingsFile: `${OWN_FOLDER}/settings.json`,
  });
  writeFileSync(join(own, "settings.json"), JSON.stringify(launch.settings ?? {}));
  const empty = join(own, "empty");
  mkdirSync(empty);
  const mounts: Mount[] = [
    { kind: "read", path: own, at: OWN_FOLDER },
    ...[installed ?? [], lentFolder(agent, workspace.machine.home)]
      .flat()
      .map((path): Mount => ({ kind: "read", path })),
    ...hiddenFolders(agent, workspace).map((path): Mount => ({
      kind: "read",
      path: empty,
      at: join(AGENT_ROOT, path),
    })),
  ];
  const options = await withServices(place, {
    cwd: ".",
    shownAt: AGENT_ROOT,
    tmp,
    mounts,
    path: launch.path,
    gateway: { socket: gateway.socket, port: GATEWAY_PORT },
  });
  const examples = Object.keys(await exampleVariables(place, "."));
  const unset = examples
    .filter((name) => name.startsWith("XDG_") || agent.configVariables?.test(name))
    .flatMap((name) => ["-u", name]);
  // These come last, so that nothing of the repository's replaces them.
  const argv = ["env", ...unset, ...settingWords(launch.env).slice(1), ...launch.argv] as const;
  return { process: workspace.spawn(argv, options), launch };
}

function lentFolder({ label, folder }: AgentDescription, home: string): string[] {
  if (!folder) return [];
  const refuse = (why: string): never => {
    throw new UserFacingError("environment", `The folder of ${label}, ${folder}, ${why}: change it in Settings.`);
  };
  let real: string;
  try {
    real = realpathSync(folder);
  } catch {
    return refuse("is not on this machine");
  }
  const data = realpathSync(home);
  const overlaps = real === "/" || isWithin(real, data) || isWithin(data, real);
  return overlaps ? refuse("would show it Holdpoint's data folder") : [folder];
}

/** Where those folders really are. One that is a link out of the repository is refused, since it can't be covered. */
function hiddenFolders({ configFolders = [] }: AgentDescription, { files }: Workspace): string[] {
  return configFolders.flatMap((folder) => {
    const real = files.resolve(folder);
    return files.kindOf(real) === "folder" ? [real] : [];
  });
}
