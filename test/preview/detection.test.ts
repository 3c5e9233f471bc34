import { expect, test } from "vitest";
import { whyCheckAgain } from "../../server/core/run/checking";
import { profileOf } from "../repository/profile/profiles";
import { inFolder } from "../support/gate";

const app = (dependency, sign, scripts = {}) => ({
  "package.json": { name: dependency, devDependencies: { [dependency]: "*" }, scripts },
  [sign]: "",
});
const NEXT = "--hostname localhost --port $PORT";

test.each([
  ["Next.js", app("next", "src/app/page.tsx"), `next dev ${NEXT}`],
  ["Vite", app("vite", "index.html"), "vite --port $PORT"],
  ["SvelteKit", app("@sveltejs/kit", "src/routes/+page.svelte"), "vite dev --port $PORT"],
  ["Nuxt", app("nuxt", "nuxt.config.ts"), "nuxt dev --port $PORT"],
  ["Astro", app("astro", "astro.config.mjs"), "astro dev --port $PORT"],
  ["a library that is built with Vite", app("vite", "src/index.ts", { dev: "vite build --watch" }), undefined],
  ["a library for Next.js", app("next", "src/index.ts"), undefined],
  [
    "a script with a port of its own, and a container",
    app("next", "a.ts", { predev: "docker compose up -d && node tokens.js", dev: "next dev -p 4000 --webpack" }),
    `node tokens.js && next dev --webpack ${NEXT}`,
  ],
  [
    "a workspace with docs and examples",
    {
      "package.json": { workspaces: ["apps/*", "examples/*"], scripts: { dev: "turbo dev" } },
      ...inFolder("apps/docs", app("astro", "astro.config.mjs")),
      ...inFolder("apps/web", app("vite", "index.html", { dev: "vite --open --mode demo" })),
      ...inFolder("examples/basic", app("next", "app/page.tsx")),
    },
    "(cd apps/web && vite --mode demo --port $PORT)",
  ],
])("the preview command of %s", async (_, files, command) => {
  expect((await profileOf(files)).preview).toBe(command);
});

test("Settings win over holdpoint.json, and no verdict depends on either", async () => {
  const files = {
    ...app("vite", "index.html", { demo: "vite preview" }),
    "holdpoint.json": { preview: "npm run demo" },
  };
  const committed = await profileOf(files);
  const corrected = await profileOf(files, { preview: "node server.js" });

  expect([committed.preview, corrected.preview]).toEqual(["vite preview --port $PORT", "node server.js"]);
  expect((await profileOf(files, { preview: "true" })).preview).toBeUndefined();
  expect(whyCheckAgain({ profile: committed }, { profile: corrected })).toBeNull();
});
