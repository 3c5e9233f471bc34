import { startHoldpoint } from "../support/holdpoint";
import { canTestContainment } from "../support/machine";
import { call, edit, plan } from "../support/model-server";
import { button, expect, inspect, region, test } from "./fixtures";

// It writes a file as it starts, as development servers do. Its page spins, and has an error of its own.
const SITE = {
  "holdpoint.json": { test: "test -s form.html", preview: "node server.mjs" },
  "server.mjs": `import fs from "node:fs";
import http from "node:http";
fs.writeFileSync("started.txt", "");
const FRAME = \`<!doctype html><style>@keyframes turn { to { rotate: 1turn } }</style>
  <h1 style="animation: turn 1s infinite; width: 1em">+</h1><script>console.error("An old error")</script>\`;
http.createServer(({ url }, response) => {
  response.writeHead(url === "/" ? 200 : 404, { "content-type": "text/html" }).end(FRAME + fs.readFileSync("form.html"));
}).listen(process.env.PORT);`,
  "form.html": "<p><label>Name <input autofocus></label></p><button>Save</button>",
};
const FIELD = '<p><label>Email <input></label><img src="/icon.png" alt=""></p><script>check()</script><button>';

test("the agent looks at a page, and its reviewer sees it before and after", async ({ page }) => {
  test.skip(!canTestContainment());
  const app = await startHoldpoint({ dashboard: true, files: SITE, env: () => ({ HOLDPOINT_EVIDENCE: "on" }) });
  try {
    const run = await app.run([
      plan("form.html"),
      edit("form.html", "<button>", FIELD),
      { calls: ["/", "//other.test"].map((path) => ({ name: "view_page", input: { path } })) },
      call("finish", { summary: "Ask for an email address.", subject: "Add a field" }),
    ]);

    const [seen, refused, picture] = app.model.requests.at(-1).messages.slice(-3);
    expect(seen.content).toMatch(/answered 200[^]*check is not defined[^]*GET \/icon.png: 404[^]*textbox "Email"/);
    expect(refused.content).toContain("Give a path of the app");
    expect(picture.content[1].image_url.url).toMatch(/^data:image\/jpeg;base64,/);
    expect(run.files.map(({ path }) => path)).toEqual(["form.html"]);

    await page.request.get(app.server.signInLink);
    await page.goto(`${app.server.url}/runs/${run.id}`);
    const card = region(page, "Before and after");
    const home = card.getByRole("group", { name: "/", exact: true });
    await expect(home).toContainText("Looks different");
    await expect(home.getByRole("listitem")).toHaveCount(2);
    await expect(home.getByRole("list")).toContainText("Uncaught ReferenceError: check is not defined");
    await expect(home.getByRole("list")).toContainText("GET /icon.png: 404");
    const after = home.getByRole("link", { name: "After: / on a laptop" });
    await expect(after.getByRole("img")).toHaveJSProperty("naturalWidth", 1280);
    // The new field has the only mark: the spinner, the caret and the button that has moved have none.
    await expect(after.locator("span")).toHaveCount(1);
    await expect(card.getByRole("status")).toHaveText("1 page");
    await inspect(page, "before-and-after");

    const steps = await app.api.runs.timeline.query({ runId: run.id });
    expect(JSON.stringify(steps)).toContain('"picture":{"name":"/ on a laptop"');
    const exported = await (await page.request.get(`${app.server.url}/api/runs/${run.id}.jsonl`)).text();
    const blobs = new Set(exported.match(/(?<="blob":")\w{64}/g));
    expect(blobs.size).toBeGreaterThan(5);
    for (const blob of blobs) expect(exported).toContain(`"id":"${blob}","base64":"`);

    await card.getByLabel("Another page").fill("https://other.test/");
    await page.keyboard.press("Enter");
    await expect(card.getByRole("alert")).toContainText("Give a path of the app");
    await card.getByLabel("Another page").fill("/help");
    await button(card, "Take pictures").click();
    await expect(card.getByRole("group", { name: "/help", exact: true })).toContainText("Named by a reviewer");
  } finally {
    await app.close();
  }
});
