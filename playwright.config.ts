import { defineConfig } from "@playwright/test";
import { LIGHTEST_BROWSER } from "./test/browser/chromium";

const LONGEST = "team.spec.ts";

export default defineConfig({
  testDir: "test/browser",
  // Started last, the longest would leave a core idle.
  projects: [{ testMatch: LONGEST }, { testMatch: "*.spec.ts", testIgnore: LONGEST }],
  globalSetup: "./test/support/global-setup.ts",
  reporter: "list",
  workers: 2,
  forbidOnly: true,
  // Tests install real packages and run real compilers. The limits only catch a hang.
  timeout: 300_000,
  expect: { timeout: 90_000 },
  use: {
    actionTimeout: 90_000,
    viewport: { width: 1280, height: 860 },
    // With no graphics card, a spinner would keep a core busy for as long as a test waits.
    contextOptions: { reducedMotion: "reduce" },
    // A page is too short-lived to gain from optimized JavaScript.
    launchOptions: {
      executablePath: LIGHTEST_BROWSER,
      args: ["--disable-gpu", "--disable-quic", "--js-flags=--max-opt=1"],
    },
  },
});
