import { rm } from "node:fs/promises";
import { join } from "node:path";
import { UserFacingError } from "../core/base/errors";
import { keepEnds } from "../core/base/text";
import type { Command, RunOptions } from "../sandbox/command";
import type { Machine } from "./machine";
import { makeOnce } from "./make-once";
import { registryAccess } from "./registry-access";

const FETCH_TIMEOUT_MS = 30 * 60_000;

export function toolFolder(home: string, specs: readonly string[]): string {
  return join(home, "tools", encodeURIComponent(specs.join("+")).replaceAll("%", "_"));
}

export interface ToolInstall extends Pick<RunOptions, "signal" | "onOutput"> {
  /** A command that shows whether what was installed in `draft` works. */
  trial?: (draft: string) => Command;
  /** What to say if it doesn't. */
  whyBroken: string;
}

/** Installs packages from the user's registry into a folder of their own, unless they are there. Gives the folder. */
export async function installTool(
  { home, env, sandbox }: Machine,
  specs: readonly string[],
  { trial, whyBroken, signal, onOutput }: ToolInstall,
): Promise<string> {
  const folder = toolFolder(home, specs);
  await makeOnce(folder, signal, async (draft) => {
    const access = registryAccess(env);
    const mounts = [{ kind: "write" as const, path: draft }];
    const quiet = ["--no-audit", "--no-fund", ...(onOutput ? ["--loglevel=http"] : [])];
    const commands: Command[] = [
      {
        argv: ["npm", "install", "--prefix", draft, "--ignore-scripts", ...quiet, "--", ...specs],
        cwd: draft,
        mounts: [...mounts, ...access.mounts],
        env: { ...access.env, npm_config_cache: join(draft, "cache") },
        network: true,
      },
      // Some come as native programs, which their own install scripts put in place. npm 12 would skip those.
      {
        argv: ["npm", "rebuild", "--prefix", draft, "--", ...specs.map((spec) => spec.replace(/(?<=.)@.*/, ""))],
        cwd: draft,
        mounts,
        env: { npm_config_dangerously_allow_all_scripts: "true" },
      },
      ...(trial ? [trial(draft)] : []),
    ];
    for (const command of commands) {
      const { exitCode, output } = await sandbox.run(command, { signal, onOutput, timeoutMs: FETCH_TIMEOUT_MS });
      if (exitCode === 0) continue;
      const fault = command.network
        ? `Could not fetch ${specs.join(" and ")}: check the version and your registry settings.`
        : whyBroken;
      const said = output.replace(/^npm http .*\n/gm, "").trim();
      throw new UserFacingError("environment", `${fault}\n${keepEnds(said, 1500)}`);
    }
    await rm(join(draft, "cache"), { recursive: true, force: true });
  });
  return folder;
}
