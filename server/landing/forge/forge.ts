import { UserFacingError } from "../../core/base/errors";
import type { ForgeRepository, PullCheck, PullStanding, Remark } from "../../core/model/forge";

/** One repository on a forge. Lists are whole and oldest first, and every fault is a `ForgeError`. */
export interface Forge {
  readonly repository: ForgeRepository;
  /** The name of the account whose token it is. */
  account(): Promise<string>;
  /** Changes nothing. Each entry is a permission that the token or its account lacks, by the forge's own name for it. */
  missingPermissions(): Promise<string[]>;

  /** It refuses the number of a pull request. */
  issue(number: number): Promise<Issue>;
  /** Newest first, and without pull requests. A label that doesn't exist has no issues. */
  openIssues(label?: string): Promise<IssueLine[]>;
  /** The images in an issue and in these of its comments. Only the forge's own are fetched, and at most `most` of them. */
  images(issue: Issue, commentIds: readonly string[], most: number): Promise<IssueImage[]>;

  pull(number: number): Promise<Pull>;
  /** Its `touchedAt`, in the way that uses least of the forge's allowance. */
  touchedAt(number: number): Promise<string>;
  /** The newest one from this branch, in any state. */
  findPull(from: PullSource): Promise<Pull | null>;
  openPull(wanted: NewPull): Promise<Pull>;
  setDescription(number: number, body: string): Promise<void>;

  /** Marks a commit as passed, under `STATUS_NAME`. It is safe to repeat. `fork` is the repository that the commit was pushed to. */
  vouch(commit: string, status: { description: string; url: string | null; fork: string | null }): Promise<void>;
  /** The latest go of each check on the pull request's head, Holdpoint's own status among them. */
  checks(pull: Pick<Pull, "number" | "head">): Promise<PullCheck[]>;
  /** The end of a check's log, or its annotations. Null if the forge has neither. */
  log(check: PullCheck): Promise<string | null>;

  /** Without the forge's own notes, and without reviews that have not been sent. */
  remarks(number: number): Promise<Remark[]>;
  /** In the remark's thread, if it has one. Otherwise it is a comment on the pull request. */
  reply(number: number, to: Remark, text: string): Promise<void>;
}

export interface IssueLine {
  number: number;
  title: string;
  author: string;
  url: string;
}

export interface Issue extends IssueLine {
  isOpen: boolean;
  body: string;
  comments: Pick<Remark, "id" | "author" | "mayWrite" | "text">[];
}

/** One that could not be had has no bytes, and says why. */
export type IssueImage = { name: string } & ({ bytes: Uint8Array } | { problem: string });

export interface PullSource {
  branch: string;
  /** The path of the repository that has the branch, if that is another one. */
  fork: string | null;
}

export interface NewPull extends PullSource {
  target: string;
  title: string;
  body: string;
  isDraft: boolean;
}

export interface Pull extends PullStanding, PullSource {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  target: string;
  /** Changes when it is pushed to, commented on, reviewed or ended. */
  touchedAt: string;
  /** The forge says that it can't be merged, or doesn't know yet. Only git is trusted to tell why. */
  mayConflict: boolean;
}

export type ForgeFault =
  /** The token is missing, wrong or expired. */
  | "token"
  | "permission"
  | "not_found"
  /** The forge understood the request and declined it, as it does a second pull request from one branch. */
  | "refused"
  | "rate_limit"
  /** No answer came, or the forge's own error did. The request may have been carried out all the same. */
  | "outage";

/** Its message names the cause and the remedy, and never holds the token. */
export class ForgeError extends UserFacingError {
  constructor(
    readonly fault: ForgeFault,
    message: string,
  ) {
    super(fault === "not_found" ? "not_found" : "environment", message);
  }
}
