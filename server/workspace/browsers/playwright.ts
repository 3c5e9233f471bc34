import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { pickVariables, variable } from "../../config/environment";
import { firstLine, listSome } from "../../core/base/text";
import type { Profile } from "../../core/model/profile";
import type { Command, CommandResult, RunOptions } from "../../sandbox/command";
import { onlyHosts, withEgress } from "../../sandbox/egress";
import { preloading } from "../../sandbox/preload";
import type { Machine } from "../machine";
import { makeOnce } from "../make-once";
import { reachOf, type NodeBuild } from "../node/build";
import { downloadHosts, downloadSettings } from "../scripts/download-settings";
import { fingerprintOf } from "../scripts/scripted-packages";
import type { BrowserName } from "./needs";
import { OS_RELEASE } from "./on-machine";

const USUAL_HOSTS = [
  "cdn.playwright.dev",
  "playwright.download.prss.microsoft.com",
  "playwright.azureedge.net",
  "storage.googleapis.com",
];
const MIRROR_VARIABLE = /^PLAYWRIGHT_(\w+_)?DOWNLOAD_HOST$/;
const DOWNLOAD_TIMEOUT_MS = 20 * 60_000;

// Where a browser's program lies differs between versions and systems, and Playwright tells only when it is missing.
const PROBE = `
  const [folder, ...names] = process.argv.slice(1);
  const playwright = require(folder);
  const { revision } = require(folder + "/browsers.json").browsers.find(({ name }) => name === "ffmpeg");
  const missed = (name, headless) => playwright[name].launch({ headless }).catch(({ message }) => /\\/no-browsers\\/(.+)/.exec(message)?.[1]);
  const programsOf = async (name) => name === "ffmpeg"
    ? ["ffmpeg-" + revision + "/ffmpeg-" + (process.platform === "darwin" ? "mac" : "linux")]
    : [...new Set([await missed(name, true), playwright[name].executablePath().split("/no-browsers/")[1]])].filter(Boolean);
  Promise.all(names.map(programsOf)).then((programs) => console.log(JSON.stringify(programs)));`;

/** It comes from a package's code, and this process makes files there. */
const Program = z.string().regex(/^\w[\w.-]*(\/\w[\w .-]*)+$/);

/** Its message says why, as a clause. */
export class NoBrowser extends Error {}

/** One installed `playwright-core`. It runs with nothing else of the workspace in sight. */
export class Playwright {
  constructor(
    private readonly folder: string,
    private readonly machine: Machine,
    private readonly node: NodeBuild,
    private readonly signal?: AbortSignal,
  ) {}

  /** For each name, the programs that it looks for, from the folder of all browsers. None if it won't say. */
  async programsOf(names: readonly BrowserName[]): Promise<string[][]> {
    const argv = ["node", "-e", PROBE, this.folder, ...names] as const;
    const env = { PLAYWRIGHT_BROWSERS_PATH: "/no-browsers" };
    const { exitCode, stdout } = await this.run({ argv, env, mounts: [] }, { captureStdout: true });
    const said: unknown = exitCode === 0 && /^\[.*\]$/.test(stdout.trim()) && JSON.parse(stdout);
    return Program.array().array().catch([]).parse(said);
  }

  /** Gives the folder that it went to. Projects share a download only if the very same code has made it. */
  async download(name: BrowserName, profile: Profile): Promise<string> {
    const { home, env } = this.machine;
    // Playwright loads some packages if it finds them, so one that was put inside it would run during the download.
    const code = await fingerprintOf(this.folder, { nested: true });
    const folder = join(home, "tools", "browsers", `${name}-${code.slice(0, 32)}`);
    await makeOnce(folder, this.signal, async (draft) => {
      const mirrors = pickVariables(env, (each) => MIRROR_VARIABLE.test(each) && Boolean(variable(env, each)));
      const ofMirrors = Object.values(mirrors).flatMap((address) => URL.parse(address)?.host ?? []);
      const hosts = [...downloadHosts(env, profile, USUAL_HOSTS), ...ofMirrors];
      const settings = downloadSettings(env, "");
      const { nodeOptions, mount } = preloading("checked-certificates");
      await withEgress(env, onlyHosts(hosts), async (egress) => {
        const result = await this.run(
          {
            argv: ["node", join(this.folder, "cli.js"), "install", name],
            env: {
              ...settings.env,
              ...mirrors,
              PLAYWRIGHT_BROWSERS_PATH: draft,
              CI: "true",
              NODE_OPTIONS: nodeOptions,
            },
            mounts: [{ kind: "write", path: draft }, mount, ...settings.mounts],
            egress,
          },
          { timeoutMs: DOWNLOAD_TIMEOUT_MS },
        );
        if (result.exitCode !== 0)
          throw new NoBrowser(`the download failed (${whyFailed(result, [...egress.refused])})`);
      });
    });
    return folder;
  }

  private run(command: Omit<Command, "cwd">, options: RunOptions): Promise<CommandResult> {
    const { mounts, path } = reachOf(this.node);
    return this.machine.sandbox.run(
      {
        ...command,
        cwd: this.folder,
        path,
        mounts: [{ kind: "read", path: this.folder }, { kind: "read", path: OS_RELEASE }, ...mounts, ...command.mounts],
      },
      { signal: this.signal, ...options },
    );
  }
}

function whyFailed({ output, timedOut }: CommandResult, refused: string[]): string {
  if (refused.length > 0) return `${listSome(refused)} is not among the download hosts`;
  if (timedOut) return "it took too long";
  // A mirror's address may hold a password.
  const said = stripVTControlCharacters(output).replace(/\/\/[^/\s]*@/g, "//");
  return firstLine(/Error: (?:Download failed: )?(.+?)(?: body '| URL: |$)/m.exec(said)?.[1] ?? said, 160).replace(
    /\.$/,
    "",
  );
}
