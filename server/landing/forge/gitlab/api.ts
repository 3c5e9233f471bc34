import {
  Commits,
  IssueNotes,
  Issues,
  Jobs,
  MergeRequestApprovals,
  MergeRequestDiscussions,
  MergeRequestNotes,
  MergeRequests,
  PersonalAccessTokens,
  ProjectMembers,
  Projects,
  Users,
} from "@gitbeaker/core";
import { createRequesterFn, type RequestOptions, type ResponseBodyTypes } from "@gitbeaker/requester-utils";
import type { z } from "zod";
import { understood } from "../answers";
import type { ForgeLine } from "../line";

export const WHOLE = { perPage: 100 };

/** The parts of Gitbeaker that Holdpoint uses, on a line. It reads each list to its end. */
export class Api {
  readonly commits: Commits;
  readonly issues: Issues;
  readonly issueNotes: IssueNotes;
  readonly jobs: Jobs;
  readonly requests: MergeRequests;
  readonly approvals: MergeRequestApprovals;
  readonly discussions: MergeRequestDiscussions;
  readonly notes: MergeRequestNotes;
  readonly tokens: PersonalAccessTokens;
  readonly members: ProjectMembers;
  readonly projects: Projects;
  readonly users: Users;

  constructor(
    readonly line: ForgeLine,
    /** The project's path, which GitLab takes in place of its id. */
    readonly path: string,
  ) {
    const requesterFn = createRequesterFn(
      (_, request) => Promise.resolve(request),
      async (route, options) => {
        const { prefixUrl = "", searchParams = "", method, headers, body } = options as RequestOptions;
        const url = new URL(`${prefixUrl.replace(/\/$/, "")}/${route}`);
        url.search = searchParams;
        const response = await line.fetch(url, { method, headers, body });
        const answer = (await response.json().catch(() => null)) as ResponseBodyTypes;
        return { body: answer, status: response.status, headers: Object.fromEntries(response.headers) };
      },
    );
    // The line has the token, and its own limit on time.
    const options = { host: line.options.site.url, requesterFn, queryTimeout: null };
    this.commits = new Commits(options);
    this.issues = new Issues(options);
    this.issueNotes = new IssueNotes(options);
    this.jobs = new Jobs(options);
    this.requests = new MergeRequests(options);
    this.approvals = new MergeRequestApprovals(options);
    this.discussions = new MergeRequestDiscussions(options);
    this.notes = new MergeRequestNotes(options);
    this.tokens = new PersonalAccessTokens(options);
    this.members = new ProjectMembers(options);
    this.projects = new Projects(options);
    this.users = new Users(options);
  }

  async read<T>(shape: z.ZodType<T>, asking: Promise<unknown>): Promise<T> {
    return understood(this.line, shape, await asking);
  }
}
