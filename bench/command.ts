import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { execa, type ResultPromise } from "execa";
import { pickVariables } from "../server/config/environment";
import { packagePath } from "../server/system/package-root";

/** What an install needs, and no model key. */
export const ENVIRONMENT = pickVariables(process.env, (name) =>
  /^(PATH|HOME|npm_config_.*|\w*_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name),
);

export type Command = ResultPromise<{ reject: false }>;

/** Starts the built command of a checkout, by default this one. */
export function holdpoint(args: string[], env: Record<string, string>, checkout = packagePath()): Command {
  return execa(process.execPath, [join(checkout, "dist", "holdpoint.js"), ...args], {
    env: { ...ENVIRONMENT, ...env },
    extendEnv: false,
    reject: false,
  });
}

/** Waits until a process has printed something, and returns that. */
export function printed(input: Readable, pattern: RegExp): Promise<string> {
  return new Promise((resolve, reject) => {
    createInterface({ input })
      .on("line", (line) => {
        const match = pattern.exec(line);
        if (match) resolve(match[0]);
      })
      .on("close", () => reject(new Error(`A process ended without printing ${pattern}.`)));
  });
}

export function signInLink(server: Command): Promise<string> {
  return printed(server.stdout, /http:\S+/);
}

export async function stop(command: Command): Promise<void> {
  command.kill();
  await command;
}
