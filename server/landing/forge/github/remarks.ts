import { z } from "zod";
import type { Remark } from "../../../core/model/forge";
import { oldestFirst, quoteIn } from "../answers";
import { unless } from "../faults";
import { Recent } from "../recent";
import type { Rest } from "../rest";
import { Comment, LineComment, Review, type User } from "./shapes";

const VERDICTS: Record<string, Remark["verdict"]> = { APPROVED: "approved", CHANGES_REQUESTED: "changes_requested" };

/** It is the highest that the person has by any means, and "maintain" is given as "write". */
const Access = z.object({ permission: z.string() });

export class Remarks {
  private readonly writers: Recent<boolean>;

  constructor(private readonly rest: Rest) {
    this.writers = new Recent(rest.line.options.clock);
  }

  async comments(number: number): Promise<[number | null, Remark][]> {
    const dated: [number | null, Remark][] = [];
    for (const comment of await this.rest.list(Comment, "GET ~/issues/{number}/comments", { number }))
      dated.push([comment.created_at, await this.remarkOf("comment", comment)]);
    return dated;
  }

  /** Only GitHub's GraphQL API says whether a thread is resolved, so no comment here does. */
  async all(number: number): Promise<Remark[]> {
    const dated = await this.comments(number);
    const reviews = await this.rest.list(Review, "GET ~/pulls/{number}/reviews", { number });
    const unsent = new Set<number | null>(reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id));
    for (const review of reviews) {
      const verdict = VERDICTS[review.state];
      // Each reply on a line comes in an empty review of its own.
      if (unsent.has(review.id) || !(verdict || review.body)) continue;
      // A push may dismiss an approval, whose words then ask for nothing.
      const standing = review.state === "DISMISSED" ? { isResolved: true } : verdict && { verdict };
      dated.push([review.submitted_at, { ...(await this.remarkOf("review", review)), ...standing }]);
    }
    for (const comment of await this.rest.list(LineComment, "GET ~/pulls/{number}/comments", { number })) {
      if (unsent.has(comment.pull_request_review_id)) continue;
      const thread = String(comment.in_reply_to_id ?? comment.id);
      dated.push([comment.created_at, { ...(await this.remarkOf("line", comment)), place: placeOf(comment), thread }]);
    }
    return oldestFirst(dated);
  }

  async reply(number: number, { thread }: Remark, body: string): Promise<void> {
    await (thread
      ? this.rest.send("POST ~/pulls/{number}/comments/{thread}/replies", { number, thread, body })
      : this.rest.send("POST ~/issues/{number}/comments", { number, body }));
  }

  private async remarkOf(kind: Remark["kind"], written: Omit<Comment, "created_at">): Promise<Remark> {
    const { id, user, body, html_url } = written;
    return {
      id: `${kind}:${id}`,
      kind,
      author: user.login,
      mayWrite: await this.mayWrite(user),
      text: body,
      url: html_url,
    };
  }

  /** GitHub tells only a token whose account may push. To any other, everyone but the owner is a stranger. */
  private async mayWrite({ login, type }: User): Promise<boolean> {
    if (type !== "User") return false;
    if (login.toLowerCase() === this.rest.owner.toLowerCase()) return true;
    return this.writers.get(login, async () => {
      const asking = this.rest.read(Access, "GET ~/collaborators/{login}/permission", { login });
      const access = await unless(["permission", "not_found"], asking);
      return access?.permission === "write" || access?.permission === "admin";
    });
  }
}

function placeOf({
  path,
  side,
  line,
  original_line,
  subject_type,
  diff_hunk,
}: LineComment): NonNullable<Remark["place"]> {
  const number = subject_type === "file" ? null : (line ?? original_line ?? null);
  return {
    path,
    side: side === "LEFT" ? "old" : "new",
    line: number,
    quote: number === null ? "" : quoteIn(diff_hunk),
  };
}
