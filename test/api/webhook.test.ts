import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { listen } from "../support/listen";
import { QUICK, writing } from "../support/scripts";

const PATIENTLY = { timeout: 120_000 };

test("checkpoints and endings are posted as text, retried, and not posted again after a restart", async () => {
  const posts = { accepted: [], refused: 0, down: false };
  const receiver = await listen(
    createServer(async (request, response) => {
      const body = await json(request);
      if (posts.down) posts.refused++;
      else posts.accepted.push(body);
      response.writeHead(posts.down ? 503 : 200).end();
    }),
  );
  const app = await startHoldpoint({ files: QUICK, parts: cheapParts() });
  onTestFinished(() => Promise.all([app.close(), receiver.close()]));
  const script = writing({ "notes.txt": "two\n" });
  await app.answer(await app.run(script, { reviewPlan: true }), "reject");
  await app.restart();
  await app.api.settings.saveWebhook.mutate({ url: `${receiver.url}/a-secret-path` });

  const waiting = await app.run(script, { goal: "Tell <!channel> & everyone" });
  await expect.poll(() => posts.accepted.length, PATIENTLY).toBe(1);
  posts.down = true;
  await app.answer(waiting, "approve");
  await expect.poll(async () => (await app.api.settings.get.query()).webhookProblem, PATIENTLY).toContain("503");
  await expect(app.api.settings.testWebhook.mutate()).rejects.toThrow("answered 503");
  await app.restart(() => (posts.down = false));
  await expect.poll(() => posts.accepted.length, PATIENTLY).toBe(2);
  await app.restart();
  await app.api.runs.cancel.mutate({ runId: (await app.run([])).id });
  await expect.poll(() => posts.accepted.length, PATIENTLY).toBeGreaterThanOrEqual(4);

  expect(posts.accepted.map(({ run }) => run.status)).toEqual(["waiting_approval", "done", "blocked", "cancelled"]);
  expect(posts.accepted[0].text).toContain("Needs approval: Tell &lt;!channel&gt; &amp; everyone\nMerge into main?");
  expect(JSON.stringify(await app.api.settings.get.query())).not.toContain("a-secret-path");
});
