import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "./command";

export const NODE_FOLDER = dirname(realpathSync(process.execPath));
/** Node may live under the home folder, so only its own parts are shown, not the prefix around them. */
export const NODE_PARTS = [NODE_FOLDER, ...["bin", "lib", "include"].map((part) => join(dirname(NODE_FOLDER), part))];

/** A command as the system is to start it. */
export interface Launch {
  argv: readonly [string, ...string[]];
  /** Where the first program starts, if not in the command's folder. */
  cwd?: string;
  /** HOME, and whatever else names a folder of the command's own. */
  env: Record<string, string>;
  /** Where the system's programs are. */
  path: readonly string[];
  cleanUp?: () => void;
}

/** One system's way to contain a command. */
export interface Confinement {
  name: string;
  /** What to do if it fails its self-test. */
  remedy: string;
  launch(command: Command): Launch;
}

/** For a person who has agreed to do without. Commands still get a home folder and an environment of their own. */
export function unconfined(home: string, hostPath: string): Pick<Confinement, "launch"> {
  return {
    launch({ argv }) {
      const own = join(home, "command-home");
      mkdirSync(own, { recursive: true });
      return { argv, env: { HOME: own }, path: [hostPath] };
    },
  };
}
