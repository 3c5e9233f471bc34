import which from "which";

const find = (...names: string[]): string | undefined =>
  names.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);

/** The machine's own browser: Playwright's download of one fails on closed networks. */
export const FULL_BROWSER =
  process.env.CHROMIUM_PATH ?? find("chromium", "chromium-browser", "google-chrome", "google-chrome-stable");

/** The same engine without the browser around it, if the machine has that. It opens a page for much less work. */
export const LIGHTEST_BROWSER = process.env.CHROMIUM_PATH ?? find("chromium-headless-shell") ?? FULL_BROWSER;
