import type { Effort } from "../../core/model/conversation";
import type { Provider } from "../../core/model/model-name";

/** What an agent is given to start with. Every path and address is as it finds it in the sandbox. */
export interface Surroundings {
  /** The `node_modules` of its own packages. */
  packages: string;
  model: { provider: Provider; id: string; effort: Effort | null; contextTokens: number };
  /** The gateway, with no path, and what stands in for the key there. */
  url: string;
  key: string;
  /** Holdpoint's MCP server, if it has one. The session is given it too. */
  tools: { name: string; command: string; args: string[] } | null;
  /** Where `Launch.settings` are, as JSON. */
  settingsFile: string;
}

export interface Launch {
  argv: [string, ...string[]];
  env: Record<string, string>;
  /** Folders to search for programs first. */
  path?: string[];
  settings?: object;
  /** Sent as a session's `_meta`, and the mode that it is then put in. */
  meta?: Record<string, unknown>;
  mode?: string;
}

/** All that Holdpoint knows of one outside agent. */
export interface AgentDescription {
  label: string;
  /** With exact versions: on an older Node, npm would silently choose very old ones. */
  packages: readonly string[];
  /** Once installed. Null where that is not known. */
  megabytes: number | null;
  licence: string | null;
  providers: readonly Provider[];
  /** It asks Holdpoint before it runs a command that could change anything. */
  asksFirst: boolean;
  takesEffort: boolean;
  /** A cancel makes it forget its whole turn, which a kill doesn't. */
  forgetsOnCancel?: boolean;
  /** Folders of a repository, and variables of its `.env.example`, that would configure the agent. */
  configFolders?: readonly string[];
  configVariables?: RegExp;
  /** A folder of the machine that it must be able to read. */
  folder?: string;
  launch(given: Surroundings): Launch;
}
