import { build } from "esbuild";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { licensesOf } from "./licenses.js";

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

// Node takes longer to find and open a package's many files than to run them, so packages go into the bundle.
// These can't: they hold native code or WebAssembly, or read files that lie beside their own.
const external = [
  ...["next", "esbuild", "libsql", "@prisma/client", "@electric-sql/pglite"],
  ...["pg", "graphile-worker", "pino", "undici", "write-file-atomic"],
];

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { holdpoint: "server/main.ts" },
  outdir: "dist",
  bundle: true,
  // Commands load only what they use: `holdpoint list` shouldn't wait for Next or a compiler.
  splitting: true,
  external,
  // Packages in CommonJS need `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  mainFields: ["module", "main"],
  metafile: true,
  plugins: [requireCompiler],
  platform: "node",
  target: "node20",
  format: "esm",
  sourcemap: true,
  sourcesContent: false,
  logLevel: "warning",
});
// Only the bundle would fail, and only once that line runs, so the build stops here.
for (const { entryPoint } of Object.values(metafile.outputs)) {
  if (metafile.inputs[entryPoint]?.format === "cjs")
    throw new Error(
      `${entryPoint} is CommonJS, so import() finds none of its names in the bundle. Import it at the top.`,
    );
}
writeFileSync("dist/licenses.txt", licensesOf(Object.keys(metafile.inputs)));
await import("./build-compiler-process.js");
await import("./build-services-program.js");
chmodSync("dist/holdpoint.js", 0o755);
