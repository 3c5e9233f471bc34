import { describe, expect, test } from "vitest";
import { PagePath } from "../../server/core/model/pictures";
import { Addresses } from "../../server/preview/pictures/addresses";
import { appFolder, surveySite } from "../../server/preview/pictures/affected";
import { planPictures } from "../../server/preview/pictures/plan";
import { cloneInMemory } from "../support/clones";
import { inFolder } from "../support/gate";

const using = (name) => ({ "package.json": { name: "app", dependencies: { [name]: "*" } } });
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));

/** Each of `touched` is edited or added, or with a minus removed. */
async function affected(files, touched, preview = "serve") {
  const clone = cloneInMemory();
  const change = touched.map((path) =>
    path.startsWith("-") ? [path.slice(1), null] : [path, `${files[path] ?? ""}\n// Edited`],
  );
  const snapshot = {
    base: clone.add(files),
    tree: clone.add({ ...files, ...Object.fromEntries(change) }),
    profile: { root: ".", preview },
  };
  const site = await surveySite(clone, snapshot, await appFolder(clone, snapshot));
  return site.affected.map(({ route }) => route);
}

describe("the pages that a change affects", () => {
  const NEXT = {
    ...using("next"),
    "src/app/layout.tsx": 'import "./globals.css";',
    "src/app/(shop)/cart/page.tsx": 'import { Form } from "@/parts/form";',
    "src/app/(shop)/items/[id]/page.tsx": 'import { Button } from "../../../../parts/button";',
    "src/app/test/page.tsx": 'import "@/parts/chart";',
    "src/parts/form.tsx": 'import { Button } from "./button";',
    "src/parts/form.test.tsx": 'import "./form";',
    ...empty("src/app/page.tsx", "src/app/globals.css", "src/app/(shop)/layout.tsx", "src/app/_draft/page.tsx"),
    ...empty("src/app/(shop)/@modal/(.)items/[id]/page.tsx", "src/parts/button.tsx", "src/parts/chart.tsx"),
    ...empty("src/pages/_app.tsx", "src/pages/old/index.tsx", "src/pages/api/ping.ts"),
  };
  const SVELTE = {
    ...using("@sveltejs/kit"),
    "src/routes/(app)/a/+page.svelte": '<script lang="ts">\nimport Card from "$lib/Card.svelte";\n</script>\n<Card />',
    ...empty("src/routes/+page.svelte", "src/routes/(app)/+layout.server.ts", "src/lib/Card.svelte"),
    ...empty("src/routes/(app)/[id=integer]/+page.svelte", "src/routes/(app)/[id=integer]/+page.ts"),
  };
  const NUXT = {
    ...using("nuxt"),
    "app/pages/users/index.vue": "<template><user-card /></template>",
    ...empty("app/pages/index.vue", "app/pages/users.vue", "app/pages/users/[id].vue", "app/components/UserCard.vue"),
  };
  const ASTRO = {
    ...using("astro"),
    "src/pages/index.astro": '---\nimport Base from "../layouts/Base.astro";\n---\n<Base />',
    ...empty("src/layouts/Base.astro", "src/pages/about.md", "src/pages/_part.astro", "src/pages/docs/[...slug].astro"),
  };
  const VITE = { ...using("vite"), ...empty("index.html", "src/main.ts") };
  const ALL = ["/", "/cart", "/old", "/test", "/items/[id]"];

  test.each([
    ["a component, the nearest page first", NEXT, ["src/parts/button.tsx"], ["/items/[id]", "/cart"]],
    ["a page in a folder named like tests", NEXT, ["src/parts/chart.tsx"], ["/test"]],
    ["a group's layout", NEXT, ["src/app/(shop)/layout.tsx"], ["/cart", "/items/[id]"]],
    ["the root layout's styles", NEXT, ["src/app/globals.css"], ["/", "/cart", "/test", "/items/[id]"]],
    ["the frame of the pages router", NEXT, ["src/pages/_app.tsx"], ["/old"]],
    ["texts that no file imports", NEXT, ["messages/en.json"], ALL],
    [
      "those, and one page's own file",
      NEXT,
      ["messages/en.json", "src/pages/old/index.tsx"],
      ["/old", ...ALL.toSpliced(2, 1)],
    ],
    ["a new page and a deleted one", NEXT, ["src/app/new/page.tsx", "-src/app/test/page.tsx"], ["/new", "/test"]],
    ["tests, prose and scripts", NEXT, ["src/parts/form.test.tsx", "README.md", "scripts/release.ts"], []],
    ["a Svelte component", SVELTE, ["src/lib/Card.svelte"], ["/a"]],
    ["SvelteKit's loader of a page", SVELTE, ["src/routes/(app)/[id=integer]/+page.ts"], ["/[id]"]],
    ["SvelteKit's loader of a layout", SVELTE, ["src/routes/(app)/+layout.server.ts"], ["/a", "/[id]"]],
    ["a folder that only Next.js takes for a slot", SVELTE, ["src/routes/@[user]/+page.svelte"], ["/@[user]"]],
    ["a component that Nuxt imports by itself", NUXT, ["app/components/UserCard.vue"], ["/users"]],
    ["Nuxt's parent page", NUXT, ["app/pages/users.vue"], ["/users", "/users/[id]"]],
    ["an Astro layout", ASTRO, ["src/layouts/Base.astro"], ["/"]],
    [
      "Astro's own pages",
      ASTRO,
      ["src/pages/about.md", "src/pages/docs/[...slug].astro"],
      ["/about", "/docs/[[...slug]]"],
    ],
    ["a Vite app's code", VITE, ["src/main.ts"], ["/"]],
    ["a Vite app's tests and prose", VITE, ["src/main.test.ts", "README.md"], []],
  ])("%s", async (_, files, touched, routes) => {
    expect(await affected(files, touched)).toEqual(routes);
  });

  test("are followed from another package of a workspace", async () => {
    const files = {
      "package.json": { workspaces: ["apps/*", "packages/*"] },
      ...inFolder("apps/web", { ...using("next"), "app/a/page.tsx": 'import "@acme/ui";', "app/page.tsx": "" }),
      ...inFolder("packages/ui", { "package.json": { name: "@acme/ui" }, "index.ts": "" }),
    };

    for (const preview of ["(cd apps/web && next dev)", "turbo dev"])
      expect(await affected(files, ["packages/ui/index.ts"], preview)).toEqual(["/a"]);
  });
});

test("parameters are filled in from the app's own links, and never guessed", () => {
  const routes = [
    "/",
    "/help",
    "/groups",
    "/groups/new",
    "/groups/[id]",
    "/groups/[id]/edit",
    "/groups/[id]/bills/[bill]",
  ];
  const addresses = new Addresses([...routes, "/docs/[...path]", "/[[lang]]/terms"]);

  addresses.learn(["/groups/new", "/help"]);
  expect(addresses.pathOf("/groups/[id]")).toBeNull();
  expect(addresses.pathOf("/[[lang]]/terms")).toBe("/terms");
  expect(addresses.nextToVisit("/groups/[id]/edit", new Set())).toBe("/groups");

  addresses.learn(["/groups/caf%C3%A9/", "/groups/second", "/docs/a/b"]);
  expect(addresses.pathOf("/groups/[id]/edit")).toBe("/groups/caf%C3%A9/edit");
  expect(addresses.pathOf("/groups/[id]/bills/[bill]")).toBeNull();
  expect(addresses.pathOf("/docs/[...path]")).toBe("/docs/a/b");
});

test("a plan is bounded, and says what it leaves out and why", () => {
  const routes = ["/posts/[id]", "/users/[id]", ..."abcdefg".split("").map((name) => `/${name}`)];
  const site = {
    routes: { before: routes, after: routes },
    affected: routes.map((route) => ({ route, file: "a.ts" })),
  };
  const named = ["/posts/7", "/a?tab=2"].map((route) => ({ route, namedBy: "person" }));

  const { pages, leftOut } = planPictures(site, named, new Set(["/users/[id]"]));

  expect(pages.map(({ route }) => route)).toEqual(["/posts/7", "/a?tab=2", "/a", "/b", "/c", "/d", "/e", "/f"]);
  expect(leftOut).toEqual([
    { route: "/users/[id]", why: "parameters" },
    { route: "/g", why: "too_many" },
  ]);
});

test("a named page is a path of the app, and never another host", () => {
  const isTaken = (path) => PagePath.safeParse(path).success;

  expect(["/", " /a/b?c=d#e ", "/café"].every(isTaken)).toBe(true);
  expect(
    ["", "a", "http://other.test/", "//other.test", "/\\other.test", "/\t/other.test", "@other.test"].filter(isTaken),
  ).toEqual([]);
});
