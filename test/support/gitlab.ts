import { matchRoute, pageOf, serveApi, startStorage } from "./stand-in-api";

const USERS = ["owner", "reviewer", "stranger", "reporter", "project_1_bot"];
const DEVELOPER = 30;

const userOf = (username: string) => ({ id: USERS.indexOf(username) + 1, username, state: "active" });
const refusal = (status: number, message: unknown) => ({ status, body: { message } });

/**
 * A stand-in for GitLab on loopback, under a path, written from the docs of its API. Project 1 is in a subgroup, and
 * project 2 is a fork of it. A test seeds it by the functions and the lists that it gives.
 */
export async function startGitLab() {
  const storage = await startStorage();
  const server = await serveApi(handle);
  const url = `${server.url}/gitlab`;
  let lastId = 100;
  const record = (given) => ({ id: ++lastId, created_at: new Date(lastId * 1000).toISOString(), ...given });
  const add = (list, entry) => list[list.push(entry) - 1];
  const heading = (list, kind, { author = "stranger", ...given }) => ({
    ...record({ iid: list.length + 1, title: "Title", description: null, state: "opened", labels: [], notes: [] }),
    ...{ author: userOf(author), web_url: `${url}/${gitlab.repository.path}/-/${kind}/${list.length + 1}`, ...given },
  });

  const gitlab = {
    token: "glpat-of-a-stand-in-0123456789",
    repository: { kind: "gitlab" as const, url, path: "company/tools/project" },
    storage,
    /** Null plays a token from OAuth. */
    scopes: ["api"],
    account: "owner",
    roles: { owner: 40, reviewer: DEVELOPER, reporter: 20, project_1_bot: DEVELOPER },
    projects: [
      { id: 1, path_with_namespace: "company/tools/project" },
      { id: 2, path_with_namespace: "owner/project" },
    ],
    issues: [],
    mergeRequests: [],
    /** Jobs, which have a `pipeline_id`, and outside statuses. */
    statuses: [],
    /** Their parents, by id. A branch's name gives `tip`. */
    commits: {},
    tip: "a".repeat(40),
    /** By "secret/name". */
    uploads: new Map(),
    /** Replies that are given in place of the next ones to a route. */
    instead: new Map(),

    addIssue: (given = {}) => add(gitlab.issues, heading(gitlab.issues, "issues", given)),
    addMergeRequest: (given = {}) =>
      add(gitlab.mergeRequests, {
        ...{ source_branch: "topic", target_branch: "main", source_project_id: 1, target_project_id: 1 },
        ...{ sha: gitlab.tip, merge_commit_sha: null, squash_commit_sha: null, merged_at: null, closed_at: null },
        ...{ has_conflicts: false, detailed_merge_status: "mergeable", head_pipeline: null },
        ...{ updated_at: "2026-01-01T00:00:00.000Z", approvers: [], reviewStates: {} },
        ...heading(gitlab.mergeRequests, "merge_requests", { author: gitlab.account, ...given }),
      }),
    note: (on, body: string, { author = "reviewer", ...given } = {}) =>
      add(on.notes, record({ body, author: userOf(author), system: false, discussion: `d${lastId}`, ...given })),
    status: (given) =>
      add(gitlab.statuses, record({ project: 1, sha: gitlab.tip, description: null, target_url: null, ...given })),
    async close() {
      await Promise.all([storage.close(), server.close()]);
    },
  };

  const projectAt = (id) => gitlab.projects.find((project) => Object.values(project).map(String).includes(String(id)));
  const issueOf = (issue) => ({ ...issue, notes: undefined });
  const noteOf = (note) => ({ ...note, discussion: undefined });
  const requestOf = (request) => ({
    ...{ ...issueOf(request), approvers: undefined, reviewStates: undefined },
    draft: /^(Draft:|\[Draft\]|\(Draft\))/i.test(request.title),
    user_notes_count: request.notes.filter(({ system }) => !system).length,
  });
  const statusOf = ({ id, name, status, sha, allow_failure = false, description, target_url }) => {
    return { id, name, status, sha, allow_failure, description, target_url };
  };
  const about = (list: string, respond) => (request) => {
    const found = request.project.id === 1 && gitlab[list][request.iid - 1];
    return found ? respond(found, request) : null;
  };
  const [onIssue, onRequest] = ["issues", "mergeRequests"].map((list) => (respond) => about(list, respond));
  const said = (request, body: string, more = {}) => ({
    status: 201,
    body: noteOf(gitlab.note(request, body, { author: gitlab.account, ...more })),
  });

  const routes = {
    "GET /user": () => ({ body: userOf(gitlab.account) }),
    "GET /users/{user}": ({ user }) => ({
      body: { ...userOf(USERS[user - 1]), bot: USERS[user - 1].endsWith("_bot") },
    }),
    "GET /personal_access_tokens/self": () =>
      gitlab.scopes ? { body: { scopes: gitlab.scopes } } : refusal(400, "400 Bad request"),
    "GET /projects/{id}": ({ project }) => ({ body: project }),
    "GET /projects/{id}/members/all/{user}": ({ user }) => {
      const access_level = gitlab.roles[USERS[user - 1]];
      return access_level && { body: { ...userOf(USERS[user - 1]), access_level } };
    },
    "GET /projects/{id}/uploads/{secret}/{name}": ({ secret, name }) => {
      const bytes = gitlab.uploads.get(`${secret}/${name}`);
      return bytes && { status: 302, headers: { location: storage.put(bytes) } };
    },

    "GET /projects/{id}/issues": ({ state, labels }) => ({
      list: gitlab.issues
        .filter((issue) => !state || issue.state === state)
        .filter((issue) => (labels === "None" ? !issue.labels.length : !labels || issue.labels.includes(labels)))
        .map(issueOf)
        .reverse(),
    }),
    "GET /projects/{id}/issues/{iid}": onIssue((issue) => ({ body: issueOf(issue) })),
    "GET /projects/{id}/issues/{iid}/notes": onIssue(({ notes }, { sort }) => ({
      list: (sort === "asc" ? notes : notes.toReversed()).map(noteOf),
    })),

    "GET /projects/{id}/merge_requests": ({ source_branch }) => ({
      list: gitlab.mergeRequests
        .filter((request) => !source_branch || request.source_branch === source_branch)
        .map((request) => ({ ...requestOf(request), head_pipeline: undefined }))
        .reverse(),
    }),
    "POST /projects/{id}/merge_requests"({ project, body }) {
      const wanted = { source_project_id: project.id, target_project_id: project.id, ...body };
      const keys = ["source_project_id", "source_branch", "target_branch"];
      const same = gitlab.mergeRequests.find(
        (other) => other.state === "opened" && keys.every((key) => other[key] === wanted[key]),
      );
      if (same) return refusal(409, [`Another open merge request already exists for this source branch: !${same.iid}`]);
      const preparing = { sha: null, detailed_merge_status: "preparing" };
      return { status: 201, body: { ...requestOf(gitlab.addMergeRequest(wanted)), ...preparing } };
    },
    "GET /projects/{id}/merge_requests/{iid}": onRequest((request) => ({ body: requestOf(request) })),
    "PUT /projects/{id}/merge_requests/{iid}": onRequest((request, { body }) => ({
      body: requestOf(Object.assign(request, body)),
    })),
    "GET /projects/{id}/merge_requests/{iid}/approvals": onRequest(({ approvers }) => ({
      body: { approved_by: approvers.map((name) => ({ user: userOf(name) })) },
    })),
    "GET /projects/{id}/merge_requests/{iid}/reviewers": onRequest(({ reviewStates }) => ({
      body: Object.entries(reviewStates).map(([name, state]) => ({ user: userOf(name), state })),
    })),
    "GET /projects/{id}/merge_requests/{iid}/discussions": onRequest(({ notes }) => ({
      list: [...new Set(notes.map(({ discussion }) => discussion))].map((id) => ({
        id,
        notes: notes.filter(({ discussion }) => discussion === id).map(noteOf),
      })),
    })),
    "POST /projects/{id}/merge_requests/{iid}/notes": onRequest((request, { body }) => said(request, body.body)),
    "POST /projects/{id}/merge_requests/{iid}/discussions/{discussion}/notes": onRequest(
      (request, { discussion, body }) => {
        const first = request.notes.find((note) => note.discussion === discussion);
        return first && said(request, body.body, { discussion, position: first.position });
      },
    ),

    "GET /projects/{id}/repository/commits/{sha}": ({ sha }) => ({
      body: { id: sha in gitlab.commits ? sha : gitlab.tip, parent_ids: gitlab.commits[sha] ?? [] },
    }),
    "GET /projects/{id}/repository/commits/{sha}/statuses": ({ project, sha, name }) => ({
      list: gitlab.statuses
        .filter((status) => status.project === project.id && status.sha === sha && (!name || status.name === name))
        .map(statusOf),
    }),
    "POST /projects/{id}/statuses/{sha}"({ project, sha, body: { state, ...given } }) {
      const long = ["description", "target_url"].find((key) => given[key]?.length > 255);
      if (long) return refusal(400, { [long]: ["is too long (maximum is 255 characters)"] });
      return { status: 201, body: statusOf(gitlab.status({ project: project.id, sha, status: state, ...given })) };
    },
    "GET /projects/{id}/pipelines/{pipeline}/jobs": ({ pipeline }) => ({
      list: gitlab.statuses
        .filter(({ pipeline_id }) => pipeline_id === Number(pipeline))
        .map(({ id, failure_reason }) => ({ id, failure_reason, web_url: `${url}/-/jobs/${id}` })),
    }),
    "GET /projects/{id}/jobs/{job}/trace": ({ project, job }) => {
      const found = gitlab.statuses.find(({ id, pipeline_id }) => id === Number(job) && pipeline_id);
      return found?.project === project.id ? { text: found.trace ?? "" } : null;
    },
  };

  function answer(route: string, request, { authorization }) {
    if (authorization !== `Bearer ${gitlab.token}`) return refusal(401, "401 Unauthorized");
    if (gitlab.scopes && !gitlab.scopes.includes("api") && !route.startsWith("GET"))
      return { status: 403, body: { error: "insufficient_scope", scope: "api" } };
    const instead = gitlab.instead.get(route);
    if (gitlab.instead.delete(route)) return instead(request);
    const project = projectAt(request.id);
    return request.id && !project ? refusal(404, "404 Project Not Found") : routes[route]({ ...request, project });
  }

  function handle({ method, url: asked, headers, body }, response) {
    const path = asked.pathname.replace(/^\/gitlab\/api\/v4/, "");
    const { route, parameters } = matchRoute(Object.keys(routes), method, path);
    const request = { ...Object.fromEntries(asked.searchParams), ...parameters, body };
    const reply = answer(route, request, headers) || refusal(404, "404 Not found");
    const page = reply.list && pageOf(reply.list, asked, 20);
    const type = "text" in reply ? "text/plain" : "application/json";
    response.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers, ...page?.headers });
    response.end(reply.text ?? JSON.stringify(page?.entries ?? reply.body));
  }

  return gitlab;
}
