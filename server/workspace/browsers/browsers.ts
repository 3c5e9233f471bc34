import { existsSync, realpathSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Profile } from "../../core/model/profile";
import type { Clone } from "../../repository/clone";
import type { Mount } from "../../sandbox/command";
import { readJsonFile, writeJsonFile } from "../../system/json-file";
import type { StageLog } from "../../system/stage-log";
import type { Installation } from "../installation";
import { isReal } from "../installed";
import type { Machine } from "../machine";
import { removeFolder } from "../remove-folder";
import { foldersOfPackage } from "../scripts/scripted-packages";
import { browserNeeds, type BrowserName, type BrowserNeeds } from "./needs";
import { BROWSER_FILES, findStandIn, NO_VIDEO, userBrowsers } from "./on-machine";
import { NoBrowser, Playwright } from "./playwright";

/** A download that failed may take minutes to fail again. */
const FAILURE_KEPT_MS = 24 * 60 * 60_000;

const Provided = z.object({
  key: z.string(),
  at: z.number(),
  /** What the folder's links and scripts lead to. */
  paths: z.array(z.string()),
  found: z.array(z.string()),
  missing: z.array(z.object({ name: z.string(), why: z.string() })),
});
type Provided = z.infer<typeof Provided>;

interface Site {
  folder: string;
  root: string;
  clone: Clone;
  machine: Machine;
  installation: Installation;
}

/** The folder in which one workspace's Playwright finds its browsers. Commands can only read it. */
export class Browsers {
  private readonly folder: string;
  private readonly file: string;
  private provided: Provided | null = null;

  constructor(private readonly site: Site) {
    this.folder = join(site.folder, "browsers");
    this.file = join(site.folder, "browsers.json");
  }

  get reach(): { env: Record<string, string>; mounts: Mount[] } {
    if (!this.provided) return { env: {}, mounts: [] };
    const paths = [this.folder, ...BROWSER_FILES, ...this.provided.paths];
    return { env: { PLAYWRIGHT_BROWSERS_PATH: this.folder }, mounts: paths.map((path) => ({ kind: "read", path })) };
  }

  /** Call it once the packages of `tree` are installed. A browser that can't be had stops nothing here: its tests say so. */
  async ensure(tree: string, profile: Profile, stages: StageLog, signal?: AbortSignal): Promise<void> {
    this.provided = null;
    const needs = await browserNeeds(this.site.clone, tree, profile);
    if (!needs) return;
    const key = JSON.stringify([this.site.installation.key, needs]);
    this.provided = await stages.time(
      "browser",
      async () => this.recall(key) ?? (await this.provide(key, needs, profile, signal)),
      ({ found, missing }) => ({
        passed: missing.length === 0 || !needs.mayDownload,
        found: [...new Set([...found, ...describeMissing(missing)])].join(". ") || "Playwright is not installed",
      }),
    );
  }

  private recall(key: string): Provided | null {
    const known = readJsonFile(this.file, Provided.nullable().catch(null));
    if (known?.key !== key || known.at < this.site.installation.builds.retryAskedAt) return null;
    const isStale = known.missing.length > 0 && Date.now() - known.at > FAILURE_KEPT_MS;
    return isStale || ![this.folder, ...known.paths].every((path) => existsSync(path)) ? null : known;
  }

  private async provide(key: string, needs: BrowserNeeds, profile: Profile, signal?: AbortSignal): Promise<Provided> {
    const { root, machine, installation } = this.site;
    const at = Math.max(Date.now(), installation.builds.retryAskedAt);
    const provided: Provided = { key, at, paths: [], found: [], missing: [] };
    for (const path of [this.file, this.folder]) await removeFolder(path);
    await mkdir(this.folder);
    const modules = installation.folders.map((folder) => join(root, folder)).filter((path) => isReal(path, "folder"));
    for (const core of foldersOfPackage("playwright-core", modules)) {
      const playwright = new Playwright(core, machine, installation.node, signal);
      const programs = await playwright.programsOf(needs.names);
      for (const [index, name] of needs.names.entries()) {
        try {
          const download = needs.mayDownload ? () => playwright.download(name, profile) : null;
          if (!programs[index]?.length) throw new NoBrowser("this Playwright does not say which it wants");
          for (const program of programs[index]) await this.place(name, program, download, provided, signal);
        } catch (error) {
          if (!(error instanceof NoBrowser)) throw error;
          provided.missing.push({ name, why: error.message });
        }
      }
    }
    writeJsonFile(this.file, provided);
    return provided;
  }

  /** Playwright's own build if the user has it, or else the machine's browser, or else a download. */
  private async place(
    name: BrowserName,
    program: string,
    download: (() => Promise<string>) | null,
    { paths, found }: Provided,
    signal?: AbortSignal,
  ): Promise<void> {
    const [build = ""] = program.split("/");
    if (existsSync(join(this.folder, build))) return;
    // Playwright writes that file last, so a download that was cut off lacks it.
    const isWholeIn = (shelf: string): boolean =>
      [program, join(build, "INSTALLATION_COMPLETE")].every((path) => existsSync(join(shelf, path)));
    const link = async (shelf: string, origin: string): Promise<void> => {
      const path = realpathSync(join(shelf, build));
      await symlink(path, join(this.folder, build));
      paths.push(path);
      found.push(`Playwright's ${name}, ${origin}`);
    };
    const own = userBrowsers(this.site.machine.env);
    if (isWholeIn(own)) return link(own, "from this machine");

    const put = async (script: string): Promise<void> => {
      await mkdir(dirname(join(this.folder, program)), { recursive: true });
      await writeFile(join(this.folder, program), script, { mode: 0o755 });
    };
    if (name === "ffmpeg") return put(NO_VIDEO);
    const standIn = await findStandIn(this.site.machine, program, signal);
    if (standIn) {
      await put(standIn.script);
      paths.push(standIn.path);
      found.push(`${standIn.title} of this machine, in place of Playwright's own`);
      return;
    }

    if (!download) throw new NoBrowser("no check is known to need one");
    const downloaded = await download();
    if (!isWholeIn(downloaded) || !isReal(join(downloaded, build), "folder"))
      throw new NoBrowser("the download lacks the program");
    await link(downloaded, "downloaded");
  }
}

function describeMissing(missing: Provided["missing"]): string[] {
  return [...new Set(missing.map(({ why }) => why))].map((why) => {
    const names = [...new Set(missing.flatMap((each) => (each.why === why ? each.name : [])))];
    return `No ${names.join(" or ")}, since ${why}: run \`npx playwright install ${names.join(" ")}\` in your checkout`;
  });
}
