import { defineConfig } from "vitest/config";
import { available } from "./test/support/available.ts";
import { POSTGRES_PROGRAMS } from "./test/support/postgres.ts";
import { LongestFirst } from "./test/support/sequencer.ts";

const shared = {
  exclude: ["**/node_modules/**"],
  // Loading the server takes longer than most files' tests, so a worker loads it once and keeps it for its next file.
  // A test must therefore undo what it changes in its process. test/support/tidy.ts undoes what goes through `vi`.
  isolate: false,
  setupFiles: ["test/support/tidy.ts"],
  // A worker is too short-lived to gain from optimized WebAssembly, and has no spare core to collect garbage on.
  execArgv: ["--no-wasm-dynamic-tiering", "--no-wasm-tier-up", "--single-threaded-gc", "--max-semi-space-size=32"],
  // Tests install real packages and run real compilers. The limit only catches a hang.
  testTimeout: 240_000,
  hookTimeout: 240_000,
};

/** The files whose subject has other code on PostgreSQL. `npm run test:all` adds every other kind of run. */
const ON_BOTH = [
  "test/store/history.test.ts",
  "test/core/projections.test.ts",
  "test/data/{delete,damage,storage,upgraded}.test.ts",
  "test/evidence/errands.test.ts",
  "test/preview/previews.test.ts",
  "test/api/{saving,stream,webhook}.test.ts",
  process.env.TEST_ALL ? "test/{runs/*,forge/pull-requests}.test.ts" : "test/runs/either-database.test.ts",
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
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    teardownTimeout: 240_000,
    projects: (hasPostgres ? [sqlite, postgres] : [sqlite]).map((test) => ({ test })),
  },
});
