import { button, expect, inspect, region, test } from "./fixtures";

test("a local server's context size and a project's own models are saved, and bad ones refused", async ({
  app,
  page,
}) => {
  await app.show("/settings");
  const model = region(page, "Model");
  await model.getByLabel("Context size").fill("8k");
  await button(model, "Save").click();
  await expect(model).toContainText("a whole number of tokens");
  await model.getByLabel("Context size").fill("8,192");
  await model.getByLabel("Tools").selectOption("text");
  await model.getByLabel("Reasoning effort").selectOption("Extra high");
  await button(model, "Save").click();
  await expect(model.getByText("Saved", { exact: true })).toBeVisible();
  expect((await app.api.settings.get.query()).saved).toMatchObject({
    compatibleContext: 8192,
    compatibleTools: "text",
    effort: "xhigh",
  });
  await app.api.settings.save.mutate({ model: null, effort: null, compatibleContext: null, compatibleTools: "native" });
  await inspect(page, "local-model");
  await model.getByLabel("Provider").selectOption("anthropic");
  await expect(model.locator("datalist option")).toHaveAttribute("value", /^claude-/);

  await app.show(`/projects/${app.project.id}`);
  const models = region(page, "Models");
  await models.getByLabel("Planning").fill("gpt-5");
  await button(models, "Save").click();
  await expect(models).toContainText("is not a model name");
  await models.getByLabel("Planning").fill("openai:gpt-5");
  await button(models, "Save").click();
  await expect(models.getByText("Saved", { exact: true })).toBeVisible();
  expect((await app.api.projects.get.query({ projectId: app.project.id })).settings.routes).toEqual({
    plan: "openai:gpt-5",
  });
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { routes: {} } });
  await inspect(page, "project-models");
});
