import { startHoldpoint } from "../support/holdpoint";
import { canTestContainment } from "../support/machine";
import { aside } from "../support/model-server";
import { allProviders, REAL_AGENTS } from "../support/real-agents";
import { MATH } from "../support/scripts";
import { button, expect, inspect, merge, region, standing, test } from "./fixtures";

for (const { name, model, shell } of REAL_AGENTS) {
  test(`${name} is stopped by a cap, is sent back with its type error, and gets to a merge`, async ({ page }) => {
    test.skip(!canTestContainment());
    const app = await startHoldpoint({
      dashboard: true,
      env: (server) => ({ ...allProviders(server), HOLDPOINT_MODEL: model }),
    });
    try {
      const usage = { input: 40_000, cached: 30_000, output: 100 };
      const costly = (reply) => ({ ...reply, usage });
      const mistake = shell(`echo 'export const one: number = "1";' >> ${MATH}`, "I will add the constant.");
      app.model.play(
        ...[mistake, shell("node --version"), { text: "It is all done." }].map(costly),
        ...[shell(`sed -i 's/"1"/1/' ${MATH}`), { text: "I fixed the type." }].map(costly),
        aside("Add the constant one"),
      );
      await page.request.get(app.server.signInLink);
      await page.goto(`${app.server.url}/new`);
      await page.getByLabel("Goal").fill("Add a constant for one");
      await page.getByRole("radio", { name: "It is a refactor" }).click();
      const agent = page.getByRole("combobox", { name: "Agent" });
      await agent.selectOption(name === "claude" ? "codex" : "claude");
      await expect(page.getByText(/works only with/)).toBeVisible();
      await agent.selectOption(name);
      await expect(page.getByText(/The first run installs .* \(\d+ MB\)\. Licence: /)).toBeVisible();
      await expect(page.getByText(/providers forbid other products/)).toBeVisible();
      await inspect(page, `${name}-form`);
      await page.getByText("More options").click();
      await page.getByLabel("Tokens").fill("100,000");
      await button(page, "Start the task").click();

      await expect(region(page, "Over budget")).toContainText("would pass the limit of 100,000 tokens");
      expect(app.model.served.input).toBe(80_000);
      await page.getByLabel("Tokens").fill("1,000,000");
      await button(page, "Resume").click();

      await expect(standing(page)).toContainText("Ready for your review");
      expect(JSON.stringify(app.model.requests.at(-1))).toMatch(/I will add the constant[^]*It is all done[^]*TS2322/);
      const { input, output } = app.model.served;
      const figures = page.getByRole("list", { name: "Figures" });
      await expect(
        figures.getByTitle(`${(input + output).toLocaleString("en-US")} tokens`, { exact: true }),
      ).toBeVisible();
      await expect(figures).toContainText("Attempt 2 of 5");
      await merge(page);
      expect(app.repository.read(MATH)).toContain("export const one: number = 1;");
      expect(app.repository.git("log", "-1", "--format=%s")).toBe("Add the constant one");

      await page.getByRole("tab", { name: "Activity" }).click();
      for (const line of ["I will add the constant.", "node --version", `${MATH}:4 TS2322`, "I fixed the type."])
        await expect(region(page, "Timeline")).toContainText(line);
      await inspect(page, `${name}-timeline`);
      await page.getByRole("link", { name: "Metrics" }).click();
      const row = page.getByRole("group", { name: "Figures by agent" }).getByRole("row", { name });
      await expect(row).toContainText(`${name}1100%0%2.00%`);
      await row.getByRole("link", { name }).click();
      await expect(page.getByRole("link", { name: "Add a constant for one" })).toBeVisible();
    } finally {
      await app.close();
    }
  });
}
