import type { Profile } from "../../core/model/profile";
import type { Clone } from "../../repository/clone";
import { dependenciesOf, readPackages } from "../../repository/profile/packages";

/** As `playwright install` names them. */
export type BrowserName = "chromium" | "firefox" | "webkit" | "ffmpeg";

export interface BrowserNeeds {
  names: BrowserName[];
  /** False if no check is known to use a browser, so that one is given only where the machine has it. */
  mayDownload: boolean;
}

const PLAYWRIGHT = /^(@playwright\/(test|experimental-ct-.*)|playwright(-core|-chromium)?)$/;
const SETTINGS = /(^|\/)(playwright|vite)[^/]*\.(config|workspace)\.[^/]*[jt]s$/;
const SIGNS: [BrowserName, RegExp][] = [
  ["firefox", /firefox/i],
  ["webkit", /\bwebkit\b(?!-)|Desktop Safari|\biP(hone|ad)\b/i],
  ["ffmpeg", /\bvideo:(?!\s*["']off)/],
];

/** What a tree's Playwright would start. Null if it has no Playwright. */
export async function browserNeeds(clone: Clone, tree: string, profile: Profile): Promise<BrowserNeeds | null> {
  // Detection has read these already.
  const usual = await readPackages(clone, tree);
  const { top, members, paths } =
    usual.top.folder === profile.root ? usual : await readPackages(clone, tree, profile.root);
  const dependencies = [top, ...members].flatMap((owner) => Object.keys(dependenciesOf(owner)));
  if (!dependencies.some((name) => PLAYWRIGHT.test(name))) return null;

  const settings = await clone.remember(["browser settings", tree], async () => {
    const files = await clone.readFiles(
      tree,
      [...paths].filter((path) => SETTINGS.test(path)),
    );
    return [...files.values()].join("\n").replace(/^\s*(\/\*[^]*?\*\/|\/\/.*)/gm, "");
  });
  const commands = [profile.test, ...Object.values(profile.checks)].join("\n");
  const keepsToChromium = /--project[= ]["']?chrom/i.test(commands) && !/firefox|webkit|safari/i.test(commands);
  const others = SIGNS.filter(([name, sign]) => sign.test(settings) && (name === "ffmpeg" || !keepsToChromium));
  return {
    names: ["chromium", ...others.map(([name]) => name)],
    mayDownload: /playwright/.test(commands) || dependencies.some((name) => name.startsWith("@vitest/browser")),
  };
}
