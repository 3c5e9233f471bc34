import { firstLine } from "../../../core/base/text";
import { STATUS_NAME, type ForgeRepository, type PullCheck, type Remark } from "../../../core/model/forge";
import { found, GONE_FORK, notAnIssue, understood } from "../answers";
import { isFault, lackedFor, unless } from "../faults";
import {
  ForgeError,
  type Forge,
  type Issue,
  type IssueImage,
  type IssueLine,
  type NewPull,
  type Pull,
  type PullSource,
} from "../forge";
import { fetchImages } from "../images";
import type { ForgeLine } from "../line";
import { Rest } from "../rest";
import { Checks } from "./checks";
import { imagesIn } from "./images";
import { Remarks } from "./remarks";
import * as shapes from "./shapes";

const API_VERSION = { "x-github-api-version": "2022-11-28" };
/** Its signed links last only minutes, so no kept answer will do. */
const AS_HTML = { accept: "application/vnd.github.html+json", "cache-control": "no-cache" };
const MOST_DESCRIPTION = 140;
const NO_COMMIT = "0".repeat(40);

/** github.com, ghe.com and Enterprise Server. */
export class GitHub implements Forge {
  private readonly rest: Rest;
  private readonly talk: Remarks;
  private readonly results: Checks;

  constructor(
    readonly repository: ForgeRepository,
    private readonly line: ForgeLine,
  ) {
    this.rest = new Rest(line, repository.path, API_VERSION);
    this.talk = new Remarks(this.rest);
    this.results = new Checks(this.rest);
  }

  async account(): Promise<string> {
    return (await this.rest.read(shapes.User, "GET /user")).login;
  }

  async missingPermissions(): Promise<string[]> {
    const { rest } = this;
    const reading = rest.send("GET ~", { headers: { "cache-control": "no-cache" } });
    const { data, headers } = await found(this.repository, null, reading);
    const { private: isPrivate, default_branch: base, permissions } = understood(this.line, shapes.Repository, data);
    const role = permissions?.push === false ? ["Write access to the repository"] : [];

    const scopes = headers["x-oauth-scopes"];
    if (typeof scopes === "string") {
      const has = (scope: string): boolean => scopes.split(/,\s*/).includes(scope);
      return [...(has("repo") || (!isPrivate && has("public_repo")) ? [] : ["repo"]), ...role];
    }
    // A fine-grained token can't read its own permissions. Neither of these writes can succeed.
    const pull = { title: "Test of the token", head: base, base };
    const status = { sha: NO_COMMIT, state: "pending", context: STATUS_NAME };
    return [
      ...(await lackedFor(rest.send("GET ~/issues", { per_page: 1 }), "issues=read")),
      // Without it, GitHub refuses a pull request in a private repository with "not all refs are readable".
      ...(await lackedFor(rest.send("GET ~/branches", { per_page: 1 }), "contents=read")),
      ...(await lackedFor(rest.send("POST ~/pulls", pull), "pull_requests=write")),
      ...(await lackedFor(rest.send("POST ~/statuses/{sha}", status), "statuses=write")),
      ...(await lackedFor(rest.send("GET ~/actions/runs", { per_page: 1 }), "actions=read")),
      ...role,
    ];
  }

  async issue(number: number): Promise<Issue> {
    const issue = await found(this.repository, `issue ${number}`, this.readIssue(number));
    if (issue.pull_request) throw notAnIssue(this.repository, number);
    // GitHub redirects to an issue that has gone to another repository, where it has another number.
    if (issue.number !== number)
      throw new ForgeError("refused", `Issue ${number} has moved to ${issue.html_url}. Start from that repository.`);
    const comments = (await this.talk.comments(number)).map(([, { id, author, mayWrite, text }]) => {
      return { id, author, mayWrite, text };
    });
    return { ...this.lineOf(issue), isOpen: issue.state === "open", body: issue.body, comments };
  }

  async openIssues(label?: string): Promise<IssueLine[]> {
    // GitHub splits the filter at commas.
    const labels = label?.includes(",") ? undefined : label;
    const listing = this.rest.list(shapes.Issue, "GET ~/issues", { state: "open", labels });
    return (await found(this.repository, "issues", listing))
      .filter((issue) => !issue.pull_request)
      .filter((issue) => !label || issue.labels.some((name) => name.toLowerCase() === label.toLowerCase()))
      .map((issue) => this.lineOf(issue));
  }

  async images({ number }: Issue, commentIds: readonly string[], most: number): Promise<IssueImage[]> {
    const asking = { number, headers: AS_HTML };
    const issue = await this.rest.read(shapes.Rendered, "GET ~/issues/{number}", asking);
    const comments =
      commentIds.length > 0 ? await this.rest.list(shapes.Rendered, "GET ~/issues/{number}/comments", asking) : [];
    const named = [issue, ...comments.filter(({ id }) => commentIds.includes(`comment:${id}`))].flatMap(
      ({ body_html }) => imagesIn(body_html, this.repository.url),
    );
    return fetchImages(this.line, named, most);
  }

  async pull(number: number): Promise<Pull> {
    // First, so that whatever happens between the two requests shows as a change at the next look.
    const touchedAt = await this.touchedAt(number);
    return { ...this.pullOf(await this.readPull(number)), touchedAt };
  }

  /** A pull request's own answer embeds the repository, and so loses its ETag whenever anyone pushes or stars. */
  async touchedAt(number: number): Promise<string> {
    return touchOf(
      (await unless(["permission", "not_found"], this.readIssue(number))) ?? (await this.readPull(number)),
    );
  }

  async findPull({ branch, fork }: PullSource): Promise<Pull | null> {
    const head = `${fork?.split("/")[0] ?? this.rest.owner}:${branch}`;
    const pulls = await this.rest.list(shapes.ListedPull, "GET ~/pulls", { state: "all", head });
    // The filter names only an owner, who may have both the repository and a fork of it.
    const newest = pulls.find((pull) => {
      const source = sourceOf(pull);
      return source.branch === branch && source.fork?.toLowerCase() === fork?.toLowerCase();
    });
    return newest ? this.pull(newest.number) : null;
  }

  async openPull({ branch, fork, target, title, body, isDraft }: NewPull): Promise<Pull> {
    const from = fork ? { head: `${fork.split("/")[0]}:${branch}`, head_repo: fork } : { head: branch };
    const wanted = { ...from, base: target, title, body, draft: isDraft };
    const open = (more = {}): Promise<shapes.Pull> =>
      this.rest.read(shapes.Pull, "POST ~/pulls", { ...wanted, ...more });
    const made = await open().catch((error: unknown) => {
      // Maintainers may push to a fork's branch by default, which not every account that can push there may grant.
      if (!isFault(error, "refused") || !/fork.collab/i.test(error.message)) throw error;
      return open({ maintainer_can_modify: false });
    });
    return this.pullOf(made);
  }

  async setDescription(number: number, body: string): Promise<void> {
    await this.rest.send("PATCH ~/pulls/{number}", { number, body });
  }

  /** A fork's commit gets its status here too, since this is where a pull request looks. */
  async vouch(sha: string, { description, url }: { description: string; url: string | null }): Promise<void> {
    await this.rest.send("POST ~/statuses/{sha}", {
      sha,
      state: "success",
      context: STATUS_NAME,
      // GitHub refuses a description that has a character of four bytes.
      description: firstLine(description.replace(/[\u{10000}-\u{10ffff}]/gu, ""), MOST_DESCRIPTION),
      target_url: url,
    });
  }

  checks({ head }: Pick<Pull, "head">): Promise<PullCheck[]> {
    return this.results.on(head);
  }

  log(check: PullCheck): Promise<string | null> {
    return this.results.log(check);
  }

  remarks(number: number): Promise<Remark[]> {
    return this.talk.all(number);
  }

  reply(number: number, to: Remark, text: string): Promise<void> {
    return this.talk.reply(number, to, text);
  }

  private readIssue(number: number): Promise<shapes.Issue> {
    return this.rest.read(shapes.Issue, "GET ~/issues/{number}", { number });
  }

  private readPull(number: number): Promise<shapes.Pull> {
    const reading = this.rest.read(shapes.Pull, "GET ~/pulls/{number}", { number });
    return found(this.repository, `pull request ${number}`, reading);
  }

  private lineOf({ number, title, user, html_url }: shapes.Issue): IssueLine {
    const url = html_url ?? `${this.repository.url}/${this.repository.path}/issues/${number}`;
    return { number, title, author: user.login, url };
  }

  private pullOf(pull: shapes.Pull): Pull {
    const { number, title, body, merged } = pull;
    const state = merged ? "merged" : pull.state === "open" ? "open" : "closed";
    return {
      ...sourceOf(pull),
      number,
      url: pull.html_url ?? `${this.repository.url}/${this.repository.path}/pull/${number}`,
      title,
      body,
      author: pull.user.login,
      target: pull.base.ref,
      state,
      isDraft: pull.draft,
      head: pull.head.sha,
      endedAt: state === "open" ? null : (pull.merged_at ?? pull.closed_at),
      // Until a merge, this is the commit of GitHub's trial.
      mergeCommit: merged ? pull.merge_commit_sha : null,
      touchedAt: touchOf(pull),
      mayConflict: state === "open" && pull.mergeable !== true,
    };
  }
}

/** The time is in whole seconds, so the rest tells apart some of what happens within one. */
function touchOf({ updated_at, state, comments }: shapes.Issue | shapes.Pull): string {
  return `${updated_at} ${state} ${comments}`;
}

function sourceOf({ head, base }: shapes.ListedPull): PullSource {
  if (!head.repo) return { branch: head.ref, fork: GONE_FORK };
  return { branch: head.ref, fork: head.repo.id === base.repo?.id ? null : head.repo.full_name };
}
