import { STATUS_NAME, type ForgeRepository, type PullCheck, type Remark } from "../../../core/model/forge";
import { Sha } from "../../../core/model/verdict";
import { found, GONE_FORK, notAnIssue, understood } from "../answers";
import { lackedFor, unless } from "../faults";
import type { Forge, Issue, IssueImage, IssueLine, NewPull, Pull, PullSource } from "../forge";
import { fetchImages, IMAGE_NAME } from "../images";
import type { ForgeLine } from "../line";
import { Rest } from "../rest";
import { checksOn, logOf } from "./checks";
import { authorOf, Remarks } from "./remarks";
import * as shapes from "./shapes";
import { Writers } from "./writers";

/** Gitea's default prefixes. A draft is nothing but a title that has one. */
const DRAFT = /^(WIP:|\[WIP\])/i;

/** Gitea can't look for a branch's pull requests, and takes a second or so for each fifty that it lists. */
const MOST_CLOSED_SEARCHED = 200;

/** Gitea and Forgejo. */
export class Gitea implements Forge {
  private readonly rest: Rest;
  private readonly writers: Writers;
  private readonly talk: Remarks;

  constructor(
    readonly repository: ForgeRepository,
    private readonly line: ForgeLine,
  ) {
    this.rest = new Rest(line, repository.path);
    this.writers = new Writers(this.rest);
    this.talk = new Remarks(this.rest, this.writers);
  }

  async account(): Promise<string> {
    return (await this.rest.read(shapes.User, "GET /user")).login;
  }

  async missingPermissions(): Promise<string[]> {
    const { rest } = this;
    const reading = rest.read(shapes.Repository, "GET ~");
    const repository = await unless(["permission"], found(this.repository, null, reading));
    // A token can't read its own scopes. These writes lack what they need, so they are refused either way.
    return [
      ...(await lackedFor(this.account(), "read:user")),
      ...(await lackedFor(rest.send("POST ~/issues", { data: {} }), "write:issue")),
      ...(await lackedFor(rest.send("POST ~/pulls", { data: {} }), "write:repository")),
      ...(repository ? await this.writers.missingPermissions() : []),
      ...(repository?.permissions?.push === false ? ["Write access to the repository"] : []),
    ];
  }

  async issue(number: number): Promise<Issue> {
    const issue = await this.readIssue(number);
    if (issue.pull_request) throw notAnIssue(this.repository, number);
    const comments: Issue["comments"] = [];
    for (const comment of await this.talk.comments(number)) {
      const { id, author, mayWrite, text } = await this.talk.remarkOf("comment", comment);
      comments.push({ id, author, mayWrite, text });
    }
    return { ...this.lineOf(issue), isOpen: issue.state === "open", body: issue.body, comments };
  }

  async openIssues(label?: string): Promise<IssueLine[]> {
    // Gitea splits the filter at commas, and drops it if it knows no such label.
    const labels = label?.includes(",") ? undefined : label;
    const listing = this.rest.allCounted(shapes.listOf(shapes.Issue), "GET ~/issues", {
      state: "open",
      type: "issues",
      labels,
    });
    return (await found(this.repository, "issues", listing))
      .filter((issue) => !label || issue.labels.some(({ name }) => name.toLowerCase() === label.toLowerCase()))
      .sort((a, b) => b.number - a.number)
      .map((issue) => this.lineOf(issue));
  }

  /** Only what is attached to them. A link in the text could name a file of any repository that the token can read. */
  async images({ number }: Issue, commentIds: readonly string[], most: number): Promise<IssueImage[]> {
    const comments = commentIds.length > 0 ? await this.talk.comments(number) : [];
    const named = [await this.readIssue(number), ...comments.filter(({ id }) => commentIds.includes(`comment:${id}`))]
      .flatMap(({ assets }) => assets)
      .filter(({ name }) => IMAGE_NAME.test(name))
      .map(({ name, uuid }) => ({ name, address: `${this.repository.url}/attachments/${uuid}` }));
    return fetchImages(this.line, named, most);
  }

  async pull(number: number): Promise<Pull> {
    const reading = this.rest.read(shapes.Pull, "GET ~/pulls/{number}", { number });
    return this.pullOf(await found(this.repository, `pull request ${number}`, reading));
  }

  async touchedAt(number: number): Promise<string> {
    return (await this.pull(number)).touchedAt;
  }

  async findPull({ branch, fork }: PullSource): Promise<Pull | null> {
    const search = async (state: string, most: number): Promise<number | null> => {
      for await (const pull of this.rest.counted(shapes.listOf(shapes.Pull), "GET ~/pulls", { state })) {
        const source = sourceOf(pull);
        if (source.branch === branch && source.fork?.toLowerCase() === fork?.toLowerCase()) return pull.number;
        if (--most === 0) return search("open", Infinity);
      }
      return null;
    };
    const number = await search("all", MOST_CLOSED_SEARCHED);
    return number === null ? null : this.pull(number);
  }

  async openPull({ branch, fork, target, title, body, isDraft }: NewPull): Promise<Pull> {
    const opening = this.rest.read(shapes.Pull, "POST ~/pulls", {
      head: fork ? `${fork.split("/")[0]}:${branch}` : branch,
      base: target,
      title: isDraft && !DRAFT.test(title) ? `WIP: ${title}` : title,
      body,
    });
    return this.pullOf(await found(this.repository, `branch ${branch} or ${target}`, opening));
  }

  async setDescription(number: number, body: string): Promise<void> {
    await this.rest.send("PATCH ~/pulls/{number}", { number, body });
  }

  /** A fork's commit gets its status here too, since this is where a pull request looks. */
  async vouch(commit: string, { description, url }: { description: string; url: string | null }): Promise<void> {
    const status = { state: "success", context: STATUS_NAME, description, target_url: url ?? "" };
    await this.rest.send("POST ~/statuses/{commit}", { commit, ...status });
  }

  checks({ head }: Pick<Pull, "head">): Promise<PullCheck[]> {
    return checksOn(this.rest, this.repository, head);
  }

  log(check: PullCheck): Promise<string | null> {
    return logOf(this.rest, check);
  }

  remarks(number: number): Promise<Remark[]> {
    return this.talk.all(number);
  }

  reply(number: number, to: Remark, text: string): Promise<void> {
    return this.talk.reply(number, to, text, () => this.account());
  }

  private readIssue(number: number): Promise<shapes.Issue> {
    return found(this.repository, `issue ${number}`, this.rest.read(shapes.Issue, "GET ~/issues/{number}", { number }));
  }

  private lineOf(issue: shapes.Issue): IssueLine {
    const { number, title, html_url } = issue;
    const url = html_url ?? `${this.repository.url}/${this.repository.path}/issues/${number}`;
    return { number, title, author: authorOf(issue), url };
  }

  private pullOf(pull: shapes.Pull): Pull {
    const { number, title, body, merged, head } = pull;
    const state = merged ? "merged" : pull.state === "open" ? "open" : "closed";
    const isDraft = pull.draft ?? DRAFT.test(title);
    return {
      ...sourceOf(pull),
      number,
      url: pull.html_url ?? `${this.repository.url}/${this.repository.path}/pulls/${number}`,
      title,
      body,
      author: authorOf(pull),
      target: pull.base.label,
      state,
      isDraft,
      head: understood(this.line, Sha, head.sha),
      endedAt: state === "open" ? null : (pull.merged_at ?? pull.closed_at),
      mergeCommit: merged ? pull.merge_commit_sha : null,
      // The time is in whole seconds, so the rest tells apart most of what happens within one.
      touchedAt: [pull.updated_at, state, head.sha, pull.comments, pull.review_comments, pull.mergeable].join(" "),
      // Gitea calls no draft mergeable.
      mayConflict: state === "open" && !pull.mergeable,
    };
  }
}

function sourceOf({ head, base }: shapes.Pull): PullSource {
  return { branch: head.label, fork: head.repo_id === base.repo_id ? null : (head.repo?.full_name ?? GONE_FORK) };
}
