import { expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { command, finish, plan } from "../support/model-server";

test("a new dependency of one member of a workspace is asked about, installed and locked", async () => {
  const files = {
    ...NOTHING_TO_INSTALL,
    "package.json": { name: "club", workspaces: ["apps/*"] },
    "package-lock.json": {
      lockfileVersion: 3,
      packages: { "apps/web": { name: "@club/web" }, "node_modules/@club/web": { resolved: "apps/web", link: true } },
    },
    "apps/web/package.json": { name: "@club/web" },
  };
  const app = await startHoldpoint({ files, parts: cheapParts() });
  onTestFinished(() => app.close());
  const changed = ["apps/web/package.json", "package-lock.json"];

  const asked = await app.run([plan(...changed), command("pnpm --filter @club/web add picocolors"), finish()]);
  expect(asked.checkpoint).toMatchObject({ packages: [{ manifest: "apps/web/package.json", name: "picocolors" }] });
  await app.answer(await app.answer(asked, "approve"), "approve");

  expect(app.repository.git("show", "--name-only", "--format=").split("\n")).toEqual(changed);
  expect(app.repository.read("package-lock.json")).toContain("node_modules/picocolors");
  expect(app.repository.git("status", "--short", "--ignored")).toBe("");
});
