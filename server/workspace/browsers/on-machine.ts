import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import which from "which";
import { variable, type Environment } from "../../config/environment";
import { quoteWord } from "../../core/base/shell";
import type { Machine } from "../machine";

const CHROMIUMS = ["chromium", "chromium-browser", "google-chrome-stable", "google-chrome"];
const HEADLESS_SHELLS = ["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];

/** Playwright picks a build by this file. */
export const OS_RELEASE = "/etc/os-release";
/** What browsers read beyond the system's programs, and where Playwright looks for a `channel`. */
export const BROWSER_FILES = [
  OS_RELEASE,
  "/etc/fonts",
  "/etc/chromium.d",
  "/opt/google/chrome",
  "/opt/microsoft/msedge",
];

/** In ffmpeg's place. Playwright pipes frames to it and names the video last, and nothing that a check writes is kept. */
export const NO_VIDEO = '#!/bin/sh\nfor video do :; done\ncat >/dev/null\n: >"$video"\n';

/** A program of the machine's that can take the place of Playwright's own build. */
export interface StandIn {
  /** As it names itself, such as "Chromium 140.0.7339.80". */
  title: string;
  program: string;
  script: string;
  /** What a command must be able to read for it. */
  path: string;
}

/** Where the user's own `playwright install` puts browsers. */
export function userBrowsers(env: Environment): string {
  const chosen = variable(env, "PLAYWRIGHT_BROWSERS_PATH");
  if (chosen && isAbsolute(chosen)) return chosen;
  const user = variable(env, "HOME") ?? "/";
  if (process.platform === "darwin") return join(user, "Library", "Caches", "ms-playwright");
  return join(variable(env, "XDG_CACHE_HOME") ?? join(user, ".cache"), "ms-playwright");
}

/** `wanted` is the program as Playwright looks for it. Its Firefox and WebKit are patched, so no other will do for them. */
export async function findStandIn(machine: Machine, wanted: string, signal?: AbortSignal): Promise<StandIn | null> {
  if (!wanted.startsWith("chromium")) return null;
  const names = [...(wanted.includes("headless") ? HEADLESS_SHELLS : []), ...CHROMIUMS];
  for (const name of names) {
    const found = await which(name, { path: machine.env.PATH ?? "", nothrow: true });
    if (!found) continue;
    const program = realpathSync(found);
    const path = existsSync(join(dirname(program), "icudtl.dat")) ? dirname(program) : program;
    const mounts = [...BROWSER_FILES, path].map((each) => ({ kind: "read" as const, path: each }));
    // One that is a snap, as Ubuntu's is, doesn't start in the sandbox.
    const { exitCode, stdout } = await machine.sandbox.run(
      { argv: [program, "--version"], cwd: "/", mounts },
      { signal, captureStdout: true, timeoutMs: 60_000 },
    );
    if (exitCode === 0)
      return { title: /^[A-Za-z ]+ \d[\d.]*/m.exec(stdout)?.[0] ?? name, program, script: scriptFor(program), path };
  }
  return null;
}

/** Some versions of Playwright ask for the old headless mode, which Chromium no longer has. */
function scriptFor(program: string): string {
  return `#!/bin/sh
for word do shift; [ "$word" = --headless=old ] && word=--headless; set -- "$@" "$word"; done
exec ${quoteWord(program)} "$@"
`;
}
