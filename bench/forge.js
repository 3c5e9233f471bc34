// This suite is untyped, since it uses the tests' stand-in for GitHub and their scripted model.
import { execa } from "execa";
import { cheapParts } from "../test/support/cheap-parts";
import { startGitHub } from "../test/support/github";
import setUp from "../test/support/global-setup";
import { startOnStandIn } from "../test/support/on-stand-in";
import { tableOf } from "./figures";

const PULLS = 100;
const TARGET = 500;
const MINUTE = 60_000;
const STEP_MS = 15_000;
/** Each with how many pull requests get a comment and a check in it. */
const HOURS = [
  { name: "The first after a start, in which 10 get a comment and a check", news: 10 },
  { name: "A quiet one", news: 0 },
  { name: "30 get a comment and a check", news: 30 },
  { name: "All get a comment and a check", news: 100 },
];

/** The requests that GitHub would count while a server follows 100 pull requests. Its clock is put forward, and not waited for. */
export async function measureFollowing() {
  await execa(process.execPath, ["scripts/setup.js", "--tests"], { stdio: "inherit" });
  const tearDown = await setUp();
  let skew = 0;
  const now = () => Date.now() + skew;
  const parts = cheapParts();
  parts.clock.now = now;
  const { app, forge: github, openPull, close } = await startOnStandIn((gitDir) => startGitHub({ gitDir, now }), parts);
  const runs = [];
  for (let made = 0; made < PULLS; made++) {
    const run = await openPull();
    github.checkRun(run.merged.commit, { conclusion: "success" });
    runs.push(await app.api.pulls.refresh.mutate({ runId: run.id }));
  }
  await app.restart();

  const { pulls, store } = app.server.services;
  const unseen = new Map();
  const rows = [];
  for (const { name, news } of HOURS) {
    const [began, counted, sent] = [now(), github.counted, github.requests.length];
    let [told, longest] = [0, 0];
    while (now() - began < 60 * MINUTE) {
      for (; told < (news * (now() - began)) / (55 * MINUTE) && told < news; told++) {
        const { id, pull, merged } = runs[told];
        github.checkRun(merged.commit, { name, conclusion: "success" });
        github.comment(pull.number, { body: name });
        unseen.set(id, { name, at: now() });
      }
      await pulls.lookAround();
      for (const [id, comment] of unseen) {
        longest = Math.max(longest, now() - comment.at);
        if ((await store.log.state(id)).pull.remarks.some(({ text }) => text === comment.name)) unseen.delete(id);
      }
      skew += STEP_MS;
    }
    rows.push({
      name,
      sent: github.requests.length - sent,
      counted: github.counted - counted,
      longest,
      left: unseen.size,
    });
  }
  await close();
  await tearDown();

  const cells = rows.map(({ name, sent, counted, longest, left }) => [
    name,
    `${sent}`,
    `${counted}`,
    `≤ ${TARGET}, ${counted > TARGET ? "MISSED" : "met"}`,
    longest > 0 ? `${(longest / MINUTE).toFixed(1)} min${left > 0 ? `, and ${left} unseen at the end` : ""}` : "",
  ]);
  const columns = ["Hour", "Requests", "Counted", "Target", "Longest until a comment shows"];
  return { table: tableOf(columns, cells), missed: rows.some(({ counted }) => counted > TARGET) };
}
