import { build } from "esbuild";
import { chmodSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { holdpoint: "server/main.ts" },
  outdir: "dist",
  bundle: true,
  // Commands load only what they use: `holdpoint list` shouldn't wait for Next or a compiler.
  splitting: true,
  packages: "external",
  platform: "node",
  target: "node20",
  format: "esm",
  sourcemap: true,
  logLevel: "warning",
});
// This one runs in the sandbox, where it can load no other file of Holdpoint's.
await build({
  entryPoints: { "compiler-worker": "server/gate/types/worker/main.ts" },
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  logLevel: "warning",
});
chmodSync("dist/holdpoint.js", 0o755);
