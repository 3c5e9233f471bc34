import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { listen } from "./listen";
import { startCluster } from "./postgres";
import { startRegistry } from "./registry";
import { scratchFolder } from "./scratch";

/** Shared by vitest and Playwright, whose workers inherit these variables. */
export default async function setUp() {
  // PostgreSQL takes seconds to set up, so it starts only when a test asks this server for its address.
  let cluster;
  const starter = await listen(
    createServer((_, response) =>
      (cluster ??= startCluster()).then(
        ({ url }) => response.end(url),
        ({ message }) => response.writeHead(500).end(message),
      ),
    ),
  );
  const registry = await startRegistry();
  const folder = scratchFolder("holdpoint-test-");
  Object.assign(process.env, {
    TEST_REGISTRY: registry.url,
    TEST_FOLDER: folder,
    TEST_POSTGRES_STARTER: starter.url,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    // Node starts a program by forking, which copies its page tables. With huge pages there is far less to copy.
    GLIBC_TUNABLES: "glibc.malloc.hugetlb=1",
  });
  // On exit, so that a run which is interrupted leaves nothing behind either.
  process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return async () => {
    await Promise.all([registry.close(), starter.close()]);
    (await cluster)?.remove();
  };
}
