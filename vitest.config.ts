import { defineConfig } from "vitest/config";
import { available } from "./test/support/available.ts";
import { POSTGRES_PROGRAMS } from "./test/support/postgres.ts";

const shared = {
  exclude: ["**/node_modules/**"],
  maxWorkers: 2,
  // Tests install real packages and run real compilers. The limit only catches a hang.
  testTimeout: 240_000,
  hookTimeout: 240_000,
};

const ON_BOTH = [
  "test/store/history.test.ts",
  "test/core/projections.test.ts",
  "test/runs/*.test.ts",
  "test/api/{stream,webhook}.test.ts",
];
const sqlite = {
  ...shared,
  name: "sqlite",
  include: ["test/**/*.test.ts"],
  exclude: [...shared.exclude, "test/team/**"],
};
const postgres = {
  ...shared,
  name: "postgres",
  include: ["test/team/*.test.ts", ...ON_BOTH],
  env: { TEST_DATABASE: "postgres" },
};
const hasPostgres = available(
  POSTGRES_PROGRAMS,
  'The tests of teams need PostgreSQL\'s server: "sudo apt install postgresql".',
);

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    maxWorkers: shared.maxWorkers,
    teardownTimeout: 240_000,
    projects: (hasPostgres ? [sqlite, postgres] : [sqlite]).map((test) => ({ test })),
  },
});
