import { build } from "esbuild";
import { rmSync } from "node:fs";

// These programs run in the sandbox, which is shown this folder and the packages, and no other file of Holdpoint's.
const outdir = "dist/services";
rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: { main: "server/services/program/main.ts", camera: "server/preview/pictures/program/main.ts" },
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
