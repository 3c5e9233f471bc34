import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { available } from "./available";

/** Some files run twice: vitest.config.ts names them. */
export const ON_POSTGRES = process.env.TEST_DATABASE === "postgres";

/** A new folder, removed when all tests have run. */
export function temporaryFolder(name = "folder") {
  return mkdtempSync(join(process.env.TEST_FOLDER, `${name}-`));
}

/** Built from nothing, so that no test can pick up a model key, a base URL or a registry from this machine. */
export function testEnvironment(extra = {}) {
  return {
    PATH: process.env.PATH,
    HOME: temporaryFolder("user"),
    HOLDPOINT_HOME: temporaryFolder("data"),
    HOLDPOINT_SECRET: "the secret of a team that exists only in tests",
    // Errands would add events, and load, at moments that a test which is not about them can't foresee.
    HOLDPOINT_EVIDENCE: "off",
    GIT_CONFIG_NOSYSTEM: "1",
    npm_config_registry: process.env.TEST_REGISTRY,
    // The test registry has no Node, and nothing may go to the real download hosts.
    NODEJS_ORG_MIRROR: `${process.env.TEST_REGISTRY}/no-node`,
    PLAYWRIGHT_DOWNLOAD_HOST: `${process.env.TEST_REGISTRY}/no-browser`,
    HOLDPOINT_DOWNLOAD_HOSTS: new URL(process.env.TEST_REGISTRY).host,
    ...extra,
  };
}

let hasSandbox;

export function sandboxWorks() {
  return (hasSandbox ??= spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0);
}

export function canTestContainment() {
  return available(sandboxWorks(), 'The containment tests need a working bubblewrap: "sudo apt install bubblewrap".');
}
