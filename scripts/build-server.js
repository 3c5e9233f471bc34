import { build } from "esbuild";
import { chmodSync, rmSync } from "node:fs";

// Loads TypeScript when it is first used, which lets `holdpoint check` do that while the project's compiler is at work.
// It is required and not imported, because Node would scan its 9 MB for exports for longer than it takes to run them.
const requireCompiler = {
  name: "require-compiler",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^typescript$/ }, ({ path }) => ({ path, namespace: "required" }));
    onLoad({ filter: /./, namespace: "required" }, () => ({
      contents: `import { createRequire } from "node:module";
        const require = createRequire(import.meta.url);
        const get = (_, name, ts) => Object.defineProperty(ts, name, { value: require("typescript")[name] })[name];
        export default Object.create(new Proxy({}, { get }));`,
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
await import("./build-compiler-process.js");
await import("./build-services-program.js");
chmodSync("dist/holdpoint.js", 0o755);
