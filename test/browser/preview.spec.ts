import { GUEST_BOOK } from "../support/guest-book";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";
import { processesIn } from "../support/processes";
import { writing } from "../support/scripts";
import { button, expect, inspect, region, test } from "./fixtures";

/** Runs in the previewed page. It tries to read the run and to approve it, and tells what it got. */
async function tryTheDashboard({ dashboard, runId, approval, cookieName }) {
  const input = encodeURIComponent(JSON.stringify({ runId }));
  const read = (url, init) =>
    fetch(url, { credentials: "include", ...init })
      .then((response) => response.text())
      .catch(() => "");
  const settled = (target) =>
    new Promise((resolve) => ["load", "message", "error"].forEach((type) => target.addEventListener(type, resolve)));
  const paths = [`/api/trpc/runs.get?input=${input}`, `/api/runs/${runId}.jsonl`, "/api/history.csv"];
  const got = await Promise.all(paths.flatMap((path) => [read(dashboard + path), read(path)]));

  const stream = new EventSource(`${dashboard}/api/trpc/runs.watch?input={"cursors":""}`, { withCredentials: true });
  got.push((await settled(stream)).data ?? "");
  stream.close();

  const post = { method: "POST", body: approval, headers: { "content-type": "application/json" } };
  for (const url of [`${dashboard}/api/trpc/runs.answer`, "/api/trpc/runs.answer"])
    for (const mode of ["cors", "no-cors"]) await read(url, { ...post, mode });

  const frame = Object.assign(document.createElement("iframe"), { src: dashboard + paths[0] });
  await settled(document.body.appendChild(frame));
  got.push(frame.contentDocument?.body.textContent ?? "");

  document.cookie = `${cookieName}=planted; domain=${new URL(dashboard).hostname}; path=/`;
  return { got: got.join("\n"), cookies: document.cookie };
}

test("a previewed page works, and can neither read a run nor approve one", async ({ page, browser }) => {
  test.skip(!sandboxWorks(), "This test needs a working bubblewrap.");
  const files = { ...GUEST_BOOK, "holdpoint.json": { test: "test -s title.txt" } };
  const app = await startHoldpoint({ dashboard: true, files });
  // With the page's own policy off, it is the server and the host names that have to hold.
  const lenient = await browser.newContext({ bypassCSP: true });
  try {
    const run = await app.run(writing({ "title.txt": "Our guests" }), { goal: "A goal that is not for the page" });
    const settings = { profile: { preview: "node server.mjs" } };
    await app.api.projects.update.mutate({ projectId: app.project.id, settings });
    await page.request.get(app.server.signInLink);
    await page.goto(`${app.server.url}/runs/${run.id}`);
    const card = region(page, "Preview");
    await button(card, "Start the preview").press("Enter");
    const [preview] = await Promise.all([
      page.context().waitForEvent("page"),
      card.getByRole("link", { name: "Open the preview" }).press("Enter"),
    ]);
    await expect(preview.getByRole("heading")).toHaveText("Our guests");
    await preview.getByLabel("Guest").fill("Reviewer");
    await button(preview, "Sign").click();
    await expect(preview.getByText("Signed by Reviewer")).toBeVisible();
    await expect(preview.getByRole("status")).toHaveText("Live");
    expect(await preview.evaluate(() => window.opener)).toBeNull();
    await inspect(page, "preview");
    await button(card, "Log").click();
    await expect(page.getByRole("dialog")).toContainText("The guest book is open");

    const approval = JSON.stringify({ checkpointId: run.checkpoint.id, decision: "approve" });
    const hostile = await lenient.newPage();
    for (const name of ["127.0.0.1", "localhost"]) {
      const dashboard = app.server.url.replace("127.0.0.1", name);
      await hostile.goto(app.server.signInLink.replace("127.0.0.1", name));
      const cookies = await lenient.cookies(dashboard);
      await hostile.goto(`${dashboard}/api/previews/${run.id}`);
      await expect(hostile.getByRole("heading")).toHaveText("Our guests");
      const given = { dashboard, runId: run.id, approval, cookieName: cookies[0].name };
      const found = await hostile.evaluate(tryTheDashboard, given);

      // Its own host echoes each request, so this also shows which cookies the application is sent.
      expect(found.got).toContain('"url":"/api/history.csv"');
      expect(found.got).not.toContain("not for the page");
      expect(JSON.stringify(found)).not.toMatch(/holdpoint-/);
      expect(await lenient.cookies(dashboard)).toEqual(cookies);
    }
    expect((await app.api.runs.get.query({ runId: run.id })).checkpoint).toEqual(run.checkpoint);

    expect(processesIn(app.home).join()).toContain("node server.mjs");
    await app.server.close("SIGKILL");
    await expect.poll(() => processesIn(app.home)).toEqual([]);

    // The same request does approve when a page of the dashboard makes it.
    await app.open();
    await hostile.goto(`${app.server.url}/icon.svg`);
    const post = { method: "POST", body: approval, headers: { "content-type": "application/json" } };
    expect(await hostile.evaluate(async (init) => (await fetch("/api/trpc/runs.answer", init)).status, post)).toBe(200);
  } finally {
    await Promise.all([lenient.close(), app.close()]);
  }
});
