import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** What the stand-in for GitHub holds. Each function gives the record that it made, which a test may then change. */
export function githubState({ url, gitDir, now }) {
  const path = "company/project";
  let [lastId, lastTime] = [100, 0];
  /** In whole seconds, as GitHub's are, but never twice the same. */
  const stamp = (): string => {
    lastTime = Math.max(lastTime + 1000, now());
    return new Date(lastTime).toISOString().replace(/\.\d+/, "");
  };
  const add = (list, record) => {
    list.push({ id: ++lastId, at: stamp(), ...record });
    return list.at(-1);
  };
  const shaOf = (text: string): string => createHash("sha1").update(text).digest("hex");

  /** Read from the files, since starting git for each request would take most of a benchmark's time. */
  function tipOf(branch: string): string | null {
    const [loose, packed] = [join(gitDir, "refs/heads", branch), join(gitDir, "packed-refs")];
    if (existsSync(loose)) return readFileSync(loose, "utf8").trim();
    const lines = existsSync(packed) ? readFileSync(packed, "utf8").split("\n") : [];
    return lines.find((line) => line.endsWith(` refs/heads/${branch}`))?.split(" ")[0] ?? null;
  }

  const state = {
    url,
    path,
    /** Whose token it is. */
    account: "owner",
    /** By login. Anyone else may read, and a login that ends in "[bot]" is a bot's. An author of null was deleted. */
    roles: { owner: "admin", reviewer: "write" },
    /** Issues and pull requests, by number. */
    issues: new Map(),
    statuses: [],
    checkRuns: [],
    workflowRuns: [],

    hasBranch: (branch: string): boolean => !gitDir || tipOf(branch) !== null,

    /** Catches up with a push, as GitHub does. */
    get(number) {
      const issue = state.issues.get(Number(number));
      const tip = gitDir && issue?.pull && issue.state === "open" && !issue.pull.fork && tipOf(issue.pull.branch);
      if (tip && tip !== issue.pull.head) {
        mkdirSync(join(gitDir, `refs/pull/${number}`), { recursive: true });
        writeFileSync(join(gitDir, `refs/pull/${number}/head`), `${tip}\n`);
        Object.assign(issue, { updatedAt: stamp(), pull: { ...issue.pull, head: tip } });
      }
      return issue;
    },
    change: (number, changes = {}) => Object.assign(state.get(number), changes, { updatedAt: stamp() }),

    addIssue(given = {}) {
      const number = state.issues.size + 1;
      const issue = { id: ++lastId, number, title: `Number ${number}`, body: null, author: "stranger", labels: [] };
      state.issues.set(number, { ...issue, state: "open", updatedAt: stamp(), comments: [], ...given });
      return state.get(number);
    },
    addPull({
      branch,
      head = shaOf(branch),
      target = "main",
      fork = null,
      isDraft = false,
      mergeable = true,
      ...given
    }) {
      const pull = { branch, head, target, fork, isDraft, mergeable, mergeCommit: null };
      return state.addIssue({ author: state.account, pull, reviews: [], lineComments: [], ...given });
    },
    push: (number, head: string) => state.change(number, { pull: { ...state.get(number).pull, head } }),
    closePull: (number) => state.change(number, { state: "closed", closedAt: stamp() }),
    merge(number, mergeCommit = shaOf(`merge ${number}`)) {
      state.get(number).pull.mergeCommit = mergeCommit;
      return state.closePull(number);
    },

    comment: (number, given) => add(state.change(number).comments, { author: "reviewer", ...given }),
    /** `state` is one of GitHub's, such as "CHANGES_REQUESTED". Each of `comments` has a `path`, a `line` and a `body`. */
    review(number, { author = "reviewer", comments = [], ...given }) {
      const { reviews, lineComments } = state.change(number);
      const review = add(reviews, { author, state: "COMMENTED", body: "", ...given });
      const onLines = comments.map((comment) => add(lineComments, { author, review: review.id, ...comment }));
      return { ...review, comments: onLines };
    },

    status: (sha: string, given) => add(state.statuses, { sha, context: "ci", ...given }),
    /** One run of a workflow, to give to `checkRun`. */
    workflowRun: (sha: string, given = {}) => add(state.workflowRuns, { sha, workflow: 1, event: "push", ...given }),
    /** With no `conclusion` it is under way. It is a job of Actions, and may have a `log`, unless it names an `app`. */
    checkRun(sha: string, { app = "github-actions", run = null, ...given }) {
      if (app === "github-actions")
        run ??= state.workflowRuns.find((other) => other.sha === sha) ?? state.workflowRun(sha);
      return add(state.checkRuns, { sha, name: "test", app, suite: run?.id ?? 1, annotations: [], ...given });
    },
  };
  return state;
}
