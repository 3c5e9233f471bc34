const invalid = (resource: string, message: string) => ({
  status: 422,
  body: { message: "Validation Failed", errors: [{ resource, code: "custom", message }] },
});

/** Each route has the permissions that it takes, and a function that gives its reply or null. Blanks are filled in later. */
export function githubRoutes(state, storage) {
  const page = `${state.url}/${state.path}`;
  const [company] = state.path.split("/");
  const userOf = (login) => login && { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
  const roleOf = (login) => state.roles[login] ?? "read";
  const mayPush = () => ["admin", "write"].includes(roleOf(state.account));
  const pullAt = (number) => (state.get(number)?.pull ? state.get(number) : null);
  const newestFirst = () => [...state.issues.keys()].reverse().map(state.get);

  // On a busy repository, someone has starred or pushed between any two looks.
  let stars = 0;
  const repositoryOf = (path: string) => ({
    ...{ id: path === state.path ? 1 : 2, full_name: path, private: true, default_branch: "main" },
    ...{ stargazers_count: ++stars, pushed_at: new Date(stars * 1000).toISOString() },
  });

  const textOf = ({ body, html = "" }, { headers }) =>
    headers.accept.includes("html") ? { body_html: html } : { body };
  const headingOf = ({ id, number, title, author, state: status, updatedAt, closedAt = null, pull }) => ({
    ...{ id, number, title, user: userOf(author), state: status, updated_at: updatedAt, closed_at: closedAt },
    html_url: `${page}/${pull ? "pull" : "issues"}/${number}`,
  });
  const issueOf = (issue, request) => ({
    ...headingOf(issue),
    ...textOf(issue, request),
    labels: issue.labels.map((name) => ({ name })),
    comments: issue.comments.length,
    ...(issue.pull && { pull_request: {} }),
  });
  const listedPullOf = ({ pull, ...issue }) => ({
    ...headingOf({ ...issue, pull }),
    body: issue.body,
    draft: pull.isDraft,
    merged_at: pull.mergeCommit && issue.closedAt,
    merge_commit_sha: pull.mergeCommit ?? "f".repeat(40),
    head: { ref: pull.branch, sha: pull.head, repo: repositoryOf(pull.fork ?? state.path) },
    base: { ref: pull.target, sha: "b".repeat(40), repo: repositoryOf(state.path) },
  });
  const pullOf = (issue) => ({
    ...listedPullOf(issue),
    ...{ merged: issue.pull.mergeCommit !== null, mergeable: issue.pull.mergeable, comments: issue.comments.length },
  });
  const writtenOf = ({ id, author }) => ({ id, user: userOf(author), html_url: `${page}/issues#${id}` });
  const commentOf = (comment, request) => ({
    ...writtenOf(comment),
    ...textOf(comment, request),
    created_at: comment.at,
  });
  const lineCommentOf = ({ review, replyTo, path, line, side = "RIGHT", hunk = "", isOutdated, ...comment }) => ({
    ...writtenOf(comment),
    ...{ body: comment.body, created_at: comment.at, pull_request_review_id: review, in_reply_to_id: replyTo },
    ...{ path, side, diff_hunk: hunk, subject_type: line ? "line" : "file" },
    ...{ line: isOutdated ? undefined : (line ?? 1), original_line: line ?? 1 },
  });
  const statusOf = ({ id, context, state: outcome, description = null, target_url = null }) => {
    return { id, context, state: outcome, description, target_url };
  };
  const jobOf = ({ id, name, sha, conclusion = null }) => ({
    ...{ id, name, head_sha: sha, conclusion, status: conclusion ? "completed" : "in_progress" },
    html_url: `${page}/runs/${id}`,
  });
  const checkRunOf = (run) => ({
    ...jobOf(run),
    ...{ app: { slug: run.app }, check_suite: { id: run.suite }, output: { title: run.title, summary: run.summary } },
  });
  const checkRunAt = (id) => state.checkRuns.find((run) => run.id === Number(id));
  /** A job that is run again replaces its first go. */
  const latestRuns = () => [
    ...new Map(state.checkRuns.map((run) => [`${run.sha} ${run.suite} ${run.name}`, run])).values(),
  ];

  /** For a route about one issue or pull request, which gives null if there is none. */
  const about = (respond) => (request) => {
    const issue = request.issue_number ? state.get(request.issue_number) : pullAt(request.pull_number);
    return issue ? respond(issue, request) : null;
  };

  function openPull({ body: { head, head_repo, base, title, body, draft = false, maintainer_can_modify = true } }) {
    const [branch, owner] = head.split(":").reverse();
    const fork = owner ? (head_repo ?? `${owner}/project`) : null;
    if (fork && owner !== state.account && maintainer_can_modify)
      return invalid("PullRequest", "fork_collab Fork collab can't be granted by someone without permission");
    if (!fork && branch === base) return invalid("PullRequest", `No commits between ${base} and ${branch}`);
    if (!fork && !state.hasBranch(branch))
      return { status: 422, body: { message: "Validation Failed", errors: [{ field: "head", code: "invalid" }] } };
    const isSame = ({ pull, state }) =>
      state === "open" && pull?.branch === branch && pull.fork === fork && pull.target === base;
    if (newestFirst().some(isSame))
      return invalid("PullRequest", `A pull request already exists for ${owner ?? company}:${branch}.`);
    return { status: 201, body: pullOf(state.addPull({ branch, fork, target: base, title, body, isDraft: draft })) };
  }

  function addStatus({ sha, body }) {
    if (!mayPush()) return null;
    if (/^0+$/.test(sha)) return invalid("Status", `No commit found for SHA: ${sha}`);
    if (body.description?.length > 140) return invalid("Status", "description is too long (maximum is 140 characters)");
    return { status: 201, body: statusOf(state.status(sha, body)) };
  }

  return {
    "GET /user": [null, () => ({ body: { ...userOf(state.account), id: 1 } })],
    "GET ~": ["metadata=read", () => ({ body: { ...repositoryOf(state.path), permissions: { push: mayPush() } } })],
    "GET ~/branches": ["contents=read", () => ({ list: [] })],
    "GET ~/collaborators/{username}/permission": [
      "metadata=read",
      ({ username }) =>
        mayPush()
          ? { body: { permission: roleOf(username), role_name: roleOf(username) } }
          : { status: 403, body: { message: "Must have push access to view collaborator permission." } },
    ],

    "GET ~/issues": [
      "issues=read",
      ({ state: wanted = "open", labels, ...request }) => ({
        list: newestFirst()
          .filter(
            (issue) =>
              issue.state === wanted && (labels?.split(",") ?? []).every((name) => issue.labels.includes(name)),
          )
          .map((issue) => issueOf(issue, request)),
      }),
    ],
    "GET ~/issues/{issue_number}": ["issues=read", about((issue, request) => ({ body: issueOf(issue, request) }))],
    "GET ~/issues/{issue_number}/comments": [
      "issues=read; pull_requests=read",
      about(({ comments }, request) => ({ list: comments.map((comment) => commentOf(comment, request)) })),
    ],
    "POST ~/issues/{issue_number}/comments": [
      "issues=write; pull_requests=write",
      about(({ number }, request) => ({
        status: 201,
        body: commentOf(state.comment(number, { author: state.account, ...request.body }), request),
      })),
    ],

    "GET ~/pulls": [
      "pull_requests=read",
      ({ state: wanted = "open", head }) => ({
        list: newestFirst()
          .filter(({ pull, state }) => pull && ["all", state].includes(wanted))
          .filter(({ pull }) => !head || head === `${pull.fork?.split("/")[0] ?? company}:${pull.branch}`)
          .map(listedPullOf),
      }),
    ],
    "POST ~/pulls": ["pull_requests=write", openPull],
    "GET ~/pulls/{pull_number}": ["pull_requests=read", about((issue) => ({ body: pullOf(issue) }))],
    "PATCH ~/pulls/{pull_number}": [
      "pull_requests=write",
      about(({ number }, { body }) => ({ body: pullOf(state.change(number, body)) })),
    ],
    "GET ~/pulls/{pull_number}/reviews": [
      "pull_requests=read",
      about(({ reviews }) => ({
        list: reviews.map((review) => ({
          ...{ ...writtenOf(review), body: review.body, state: review.state },
          submitted_at: review.state === "PENDING" ? undefined : review.at,
        })),
      })),
    ],
    "GET ~/pulls/{pull_number}/comments": [
      "pull_requests=read",
      about(({ lineComments }) => ({ list: lineComments.map(lineCommentOf) })),
    ],
    "POST ~/pulls/{pull_number}/comments/{comment_id}/replies": [
      "pull_requests=write",
      about(({ number, lineComments }, { comment_id, body }) => {
        const first = lineComments.find(({ id, replyTo }) => id === Number(comment_id) && !replyTo);
        if (!first) return null;
        const reply = { path: first.path, line: first.line, hunk: first.hunk, replyTo: first.id, ...body };
        const { comments } = state.review(number, { author: state.account, comments: [reply] });
        return { status: 201, body: lineCommentOf(comments[0]) };
      }),
    ],

    "POST ~/statuses/{sha}": ["statuses=write", addStatus],
    "GET ~/commits/{ref}/statuses": [
      "statuses=read",
      ({ ref }) => ({
        list: state.statuses
          .filter(({ sha }) => sha === ref)
          .map(statusOf)
          .reverse(),
      }),
    ],
    "GET ~/commits/{ref}/check-runs": [
      "checks=read",
      ({ ref }) => ({
        within: "check_runs",
        list: latestRuns()
          .filter(({ sha }) => sha === ref)
          .map(checkRunOf)
          .reverse(),
      }),
    ],
    "GET ~/check-runs/{check_run_id}": [
      "checks=read",
      ({ check_run_id: id }) => checkRunAt(id) && { body: checkRunOf(checkRunAt(id)) },
    ],
    "GET ~/check-runs/{check_run_id}/annotations": [
      "checks=read",
      ({ check_run_id: id }) => checkRunAt(id) && { list: checkRunAt(id).annotations },
    ],
    "GET ~/actions/runs": [
      "actions=read",
      ({ head_sha }) => ({
        within: "workflow_runs",
        list: state.workflowRuns
          .filter(({ sha }) => !head_sha || sha === head_sha)
          .map(({ id, workflow, event }) => ({ id, workflow_id: workflow, event, check_suite_id: id }))
          .reverse(),
      }),
    ],
    "GET ~/actions/runs/{run_id}/jobs": [
      "actions=read",
      ({ run_id }) => ({
        within: "jobs",
        list: latestRuns()
          .filter(({ suite }) => suite === Number(run_id))
          .map(jobOf),
      }),
    ],
    "GET ~/actions/jobs/{job_id}/logs": [
      "actions=read",
      ({ job_id }) => {
        const log = checkRunAt(job_id)?.log;
        return log
          ? { status: 302, headers: { location: storage.put(log) } }
          : { status: 410, body: { message: "Gone" } };
      },
    ],
  };
}
