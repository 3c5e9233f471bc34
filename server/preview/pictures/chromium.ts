import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { UserFacingError } from "../../core/base/errors";
import { findStandIn, userBrowsers, type StandIn } from "../../workspace/browsers/on-machine";
import type { Machine } from "../../workspace/machine";

export const NO_CHROMIUM =
  'Pictures need Chromium, and this machine has none that starts in the sandbox (a snap does not). Install it with "sudo apt install chromium" ' +
  'or "npx playwright install --with-deps --only-shell chromium".';

/** The one on the PATH, or else the newest that the user's Playwright has downloaded. */
export async function findChromium(machine: Machine, signal?: AbortSignal): Promise<StandIn> {
  const builds = foldersIn(userBrowsers(machine.env)).filter((path) => /\/chromium_headless_shell-\d+$/.test(path));
  const PATH = [machine.env.PATH ?? "", ...builds.sort().reverse().flatMap(foldersIn)].join(delimiter);
  const found = await findStandIn({ ...machine, env: { ...machine.env, PATH } }, "chromium-headless-shell", signal);
  if (!found) throw new UserFacingError("environment", NO_CHROMIUM);
  return found;
}

function foldersIn(parent: string): string[] {
  try {
    return readdirSync(parent, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? join(parent, entry.name) : [],
    );
  } catch {
    return [];
  }
}
