import type { ModelConnection } from "../../config/model-connection";
import { readSettings, type OwnAgent } from "../../config/stored-settings";
import { UserFacingError } from "../../core/base/errors";
import { listSome } from "../../core/base/text";
import { BUILTIN_AGENT } from "../../core/model/agent-name";
import { Provider, PROVIDER_LABELS } from "../../core/model/model-name";
import type { Task } from "../../core/model/task";
import type { Sandbox } from "../../sandbox/sandbox";
import type { AgentDescription } from "./description";
import { KNOWN_AGENTS } from "./known";

/** The outside agents that a task can name: the known ones, and those that an admin has set. */
export function listAgents(home: string): Map<string, AgentDescription> {
  const own = Object.entries(readSettings(home).agents).filter(([name]) => !isTakenName(name));
  return new Map([...Object.entries(KNOWN_AGENTS), ...own.map(([name, set]) => [name, described(name, set)] as const)]);
}

export const isTakenName = (name: string): boolean => name === BUILTIN_AGENT || Object.hasOwn(KNOWN_AGENTS, name);

export function findAgent(home: string, name: string): AgentDescription {
  const agents = listAgents(home);
  const agent = agents.get(name);
  if (agent) return agent;
  const names = listSome([BUILTIN_AGENT, ...agents.keys()], 20);
  throw new UserFacingError("usage", `There is no agent ${name}: choose among ${names}, or add it in Settings.`);
}

function described(label: string, { command, package: spec, folder, asksFirst = false }: OwnAgent): AgentDescription {
  return {
    label,
    packages: spec ? [spec] : [],
    megabytes: null,
    licence: null,
    providers: Provider.options,
    asksFirst,
    takesEffort: false,
    folder,
    launch: ({ packages, model, url, key }) => ({
      argv: ["sh", "-c", command],
      path: [`${packages}/.bin`],
      env: {
        HOLDPOINT_GATEWAY_URL: url,
        HOLDPOINT_GATEWAY_KEY: key,
        HOLDPOINT_GATEWAY_MODEL: model.id,
        ...{
          anthropic: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
          openai: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key },
          compatible: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key },
          google: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key },
        }[model.provider],
      },
    }),
  };
}

/** Why an agent can't do this task with this model, or null. */
export function whyNotWith(
  { label, providers, asksFirst, takesEffort }: AgentDescription,
  { name, provider, textTools }: ModelConnection,
  { effort, reviewCommands, yes }: Pick<Task, "effort" | "reviewCommands" | "yes">,
): string | null {
  const [own = provider] = providers;
  if (!providers.includes(provider))
    return `${label} works only with ${PROVIDER_LABELS[own]}'s models, and not with ${name}: choose one of those, or another agent.`;
  if (textTools) return `${label} needs a server that takes tools, and this one is set to get them as text.`;
  if (effort && !takesEffort) return `${label} can't be told an effort: leave that out, or choose another agent.`;
  if (reviewCommands && !yes && !asksFirst)
    return `This project has unusual commands reviewed, and ${label} doesn't ask before it runs one: start the task with another agent.`;
  return null;
}

/** Without a sandbox it could read the key and answer its own checkpoints, so no consent can stand in for one. */
export function whyNotHere({ label }: AgentDescription, { problem }: Pick<Sandbox, "problem">): string | null {
  if (process.platform !== "linux") return `${label} runs only in Linux's sandbox: here, choose the built-in agent.`;
  return problem && `${label} runs only in a sandbox, which this machine lacks. ${problem}`;
}
