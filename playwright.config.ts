import { defineConfig } from "@playwright/test";
import which from "which";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

// The machine's own browser: Playwright's download of one fails on closed networks.
const executablePath =
  process.env.CHROMIUM_PATH ?? NAMES.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);

export default defineConfig({
  testDir: "test/browser",
  testMatch: "*.spec.ts",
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
    launchOptions: { executablePath, args: ["--disable-gpu", "--disable-quic"] },
  },
});
