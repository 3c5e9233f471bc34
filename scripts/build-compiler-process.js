import { build } from "esbuild";

// This process runs in the sandbox, where it can load no other file of Holdpoint's.
await build({
  entryPoints: { "compiler-process": "server/compiler/process/main.ts" },
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  logLevel: "warning",
});
