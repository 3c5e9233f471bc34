import { build } from "esbuild";
import { rmSync } from "node:fs";

// This program runs in the sandbox, which is shown this folder and the packages, and no other file of Holdpoint's.
const outdir = "dist/services";
rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: ["server/services/program/main.ts"],
  outdir,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  target: "node18",
  format: "esm",
  logLevel: "warning",
});
