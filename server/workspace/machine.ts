import type { Environment } from "../config/environment";
import type { Sandbox } from "../sandbox/sandbox";
import { Turns } from "../system/turns";

/** Where and how this process runs commands. */
export interface Machine {
  home: string;
  env: Environment;
  sandbox: Sandbox;
}

/** A process that stays in a workspace between checks. The warm compiler is one. */
export interface LastingProcess {
  stop(): void;
}

/** The machine, with what all the workspaces of one pool share on it. */
export interface SharedMachine extends Machine {
  /** The megabytes that each idle compiler holds, longest idle first. */
  idleCompilers: Map<LastingProcess, number>;
  /** yarn 1 corrupts its cache when two installs fill it at once. */
  yarnTurns: Turns;
}

export function shareMachine({ home, env, sandbox }: Machine): SharedMachine {
  return { home, env, sandbox, idleCompilers: new Map(), yarnTurns: new Turns("yarn", () => 1) };
}
