import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { POSTGRES_PROGRAMS, startCluster } from "./postgres";
import { startRegistry } from "./registry";

/** Shared by vitest and Playwright, whose workers inherit these variables. */
export default async function setUp() {
  const [registry, cluster] = await Promise.all([startRegistry(), POSTGRES_PROGRAMS && startCluster()]);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "holdpoint-test-")));
  Object.assign(process.env, {
    TEST_REGISTRY: registry.url,
    TEST_FOLDER: folder,
    TEST_POSTGRES: cluster?.url ?? "",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
  });
  return async () => {
    await registry.close();
    cluster?.remove();
    await rm(folder, { recursive: true, force: true });
  };
}
