import { build } from "esbuild";
import { chmodSync, rmSync } from "node:fs";

// To import a CommonJS file, Node first scans it for exports. For the compiler's 9 MB that takes longer than running it.
const requireCompiler = {
  name: "require-compiler",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^typescript$/ }, ({ path }) => ({ path, namespace: "required" }));
    onLoad({ filter: /./, namespace: "required" }, () => ({
      contents: `import { createRequire } from "node:module";
        export default createRequire(import.meta.url)("typescript");`,
    }));
  },
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { holdpoint: "server/main.ts" },
  outdir: "dist",
  bundle: true,
  // Commands load only what they use: `holdpoint list` shouldn't wait for Next or a compiler.
  splitting: true,
  packages: "external",
  plugins: [requireCompiler],
  platform: "node",
  target: "node20",
  format: "esm",
  sourcemap: true,
  logLevel: "warning",
});
// This one runs in the sandbox, where it can load no other file of Holdpoint's.
await build({
  entryPoints: { "compiler-process": "server/compiler/process/main.ts" },
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  logLevel: "warning",
});
chmodSync("dist/holdpoint.js", 0o755);
