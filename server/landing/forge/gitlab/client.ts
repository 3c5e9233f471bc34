import { z } from "zod";
import type { ForgeRepository, PullCheck, Remark } from "../../../core/model/forge";
import { found, GONE_FORK } from "../answers";
import { unless } from "../faults";
import type { Forge, Issue, IssueImage, IssueLine, NewPull, Pull, PullSource } from "../forge";
import { fetchImages } from "../images";
import type { ForgeLine } from "../line";
import { Recent } from "../recent";
import { Api, WHOLE } from "./api";
import { checksOn, logOf, vouch } from "./checks";
import { imagesIn } from "./images";
import { isDeveloper, Remarks } from "./remarks";
import * as shapes from "./shapes";

/** A draft is nothing but a title that starts so. */
const DRAFT = /^(Draft:|\[Draft\]|\(Draft\))/i;
const UNSETTLED = ["unchecked", "checking", "preparing", "conflict"];

/** A pull request is a merge request here. Those and issues are numbered apart. */
export class GitLab implements Forge {
  private readonly api: Api;
  private readonly talk: Remarks;
  private readonly projects: Recent<shapes.Project>;

  constructor(
    readonly repository: ForgeRepository,
    line: ForgeLine,
  ) {
    this.api = new Api(line, repository.path);
    this.talk = new Remarks(this.api);
    this.projects = new Recent(line.options.clock);
  }

  async account(): Promise<string> {
    return (await this.self()).username;
  }

  async missingPermissions(): Promise<string[]> {
    const { api } = this;
    // A token from OAuth, such as glab's, can't be asked for its scopes here.
    const asking = unless(["token", "permission", "not_found", "refused"], api.read(shapes.Token, api.tokens.show()));
    const scopes = (await asking)?.scopes ?? ["api"];
    const lacks = scopes.includes("api") ? [] : ["api"];
    if (lacks.length > 0 && !scopes.includes("read_api")) return lacks;
    await this.project(api.path);
    return (await isDeveloper(api, (await this.self()).id)) ? lacks : [...lacks, "The Developer role in the project"];
  }

  async issue(number: number): Promise<Issue> {
    const { api } = this;
    const reading = api.read(shapes.Issue, api.issues.show(number, { projectId: api.path }));
    const issue = await found(this.repository, `issue ${number}`, reading);
    const comments = (await this.talk.onIssue(number)).map(({ id, author, mayWrite, text }) => {
      return { id, author, mayWrite, text };
    });
    return { ...this.lineOf(issue, "issues"), isOpen: issue.state === "opened", body: issue.description, comments };
  }

  async openIssues(label?: string): Promise<IssueLine[]> {
    const { api } = this;
    // To the filter, these two words mean no label and any label.
    const labels = label && !/^(none|any)$/i.test(label) ? { labels: label } : {};
    const listing = api.issues.all({ ...WHOLE, ...labels, projectId: api.path, state: "opened" });
    return (await found(this.repository, "issues", api.read(z.array(shapes.Issue), listing)))
      .filter((issue) => !label || issue.labels.includes(label))
      .map((issue) => this.lineOf(issue, "issues"));
  }

  images({ body, comments }: Issue, commentIds: readonly string[], most: number): Promise<IssueImage[]> {
    const texts = [body, ...comments.filter(({ id }) => commentIds.includes(id)).map(({ text }) => text)];
    const named = texts.flatMap((text) => imagesIn(text, this.api));
    return fetchImages(this.api.line, named, most);
  }

  async pull(number: number): Promise<Pull> {
    return this.pullOf(await this.request(number));
  }

  async touchedAt(number: number): Promise<string> {
    return touchOf(await this.request(number));
  }

  async findPull({ branch, fork }: PullSource): Promise<Pull | null> {
    const { api } = this;
    const { id } = await this.project(fork ?? api.path);
    const listing = api.requests.all({ ...WHOLE, projectId: api.path, sourceBranch: branch });
    const requests = await api.read(z.array(shapes.MergeRequest), listing);
    const newest = requests.find(({ source_project_id }) => source_project_id === id);
    return newest ? this.pull(newest.iid) : null;
  }

  /** One from a fork is opened in the fork. */
  async openPull({ branch, fork, target, title, body, isDraft }: NewPull): Promise<Pull> {
    const { api } = this;
    // Said even without a fork, since the project may itself be a fork whose requests go upstream by default.
    const options = { description: body, targetProjectId: (await this.project(api.path)).id };
    const shown = isDraft && !DRAFT.test(title) ? `Draft: ${title}` : title;
    const opening = api.requests.create(fork ?? api.path, branch, target, shown, options);
    return this.pullOf(await api.read(shapes.MergeRequest, opening));
  }

  async setDescription(number: number, body: string): Promise<void> {
    await this.api.requests.edit(this.api.path, number, { description: body });
  }

  vouch(commit: string, status: { description: string; url: string | null; fork: string | null }): Promise<void> {
    return vouch(this.api, commit, status);
  }

  async checks({ number, head }: Pick<Pull, "number" | "head">): Promise<PullCheck[]> {
    return checksOn(this.api, await this.request(number), head);
  }

  log(check: PullCheck): Promise<string | null> {
    return logOf(this.api, check);
  }

  remarks(number: number): Promise<Remark[]> {
    return this.talk.all(number);
  }

  reply(number: number, to: Remark, text: string): Promise<void> {
    return this.talk.reply(number, to, text);
  }

  private self(): Promise<shapes.User> {
    return this.api.read(shapes.User, this.api.users.showCurrentUser());
  }

  private project(idOrPath: number | string): Promise<shapes.Project> {
    const { api } = this;
    const path = String(idOrPath);
    return this.projects.get(path, () =>
      found({ ...this.repository, path }, null, api.read(shapes.Project, api.projects.show(idOrPath))),
    );
  }

  private request(number: number): Promise<shapes.MergeRequest> {
    const { api } = this;
    const reading = api.read(shapes.MergeRequest, api.requests.show(api.path, number));
    return found(this.repository, `merge request ${number}`, reading);
  }

  private lineOf({ iid, title, author, web_url }: shapes.Issue, kind: "issues" | "merge_requests"): IssueLine {
    const url = web_url ?? `${this.repository.url}/${this.repository.path}/-/${kind}/${iid}`;
    return { number: iid, title, author: author.username, url };
  }

  private async forkOf({ source_project_id: source, target_project_id }: shapes.MergeRequest): Promise<string | null> {
    if (source === target_project_id) return null;
    const fork = source === null ? null : await unless(["not_found"], this.project(source));
    return fork?.path_with_namespace ?? GONE_FORK;
  }

  private async pullOf(request: shapes.MergeRequest): Promise<Pull> {
    const { api } = this;
    const { source_branch: branch, source_project_id: source } = request;
    // It is "locked" while it is being merged.
    const state = request.state === "merged" || request.state === "closed" ? request.state : "open";
    const head = request.sha ?? (await api.read(shapes.Commit, api.commits.show(source ?? api.path, branch))).id;
    return {
      ...this.lineOf(request, "merge_requests"),
      branch,
      fork: await this.forkOf(request),
      body: request.description,
      target: request.target_branch,
      state,
      isDraft: request.draft,
      head,
      // GitLab keeps these times apart from the state, and may lack them.
      endedAt: state === "open" ? null : (request[`${state}_at`] ?? (Date.parse(request.updated_at) || null)),
      // A fast-forward makes no commit.
      mergeCommit: state === "merged" ? (request.merge_commit_sha ?? request.squash_commit_sha ?? head) : null,
      touchedAt: touchOf(request),
      mayConflict: state === "open" && (request.has_conflicts || UNSETTLED.includes(request.detailed_merge_status)),
    };
  }
}

/** A note moves `updated_at` at most once a minute. */
function touchOf(request: shapes.MergeRequest): string {
  const { updated_at, state, sha, user_notes_count, detailed_merge_status, has_conflicts } = request;
  return [updated_at, state, sha, user_notes_count, detailed_merge_status, has_conflicts].join(" ");
}
