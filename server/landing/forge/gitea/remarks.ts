import type { Remark } from "../../../core/model/forge";
import { oldestFirst, quoteIn } from "../answers";
import type { Rest } from "../rest";
import { Comment, LineComment, listOf, Review, type Written } from "./shapes";
import type { Writers } from "./writers";

const VERDICTS: Record<string, Remark["verdict"]> = { APPROVED: "approved", REQUEST_CHANGES: "changes_requested" };

export const authorOf = ({ user, original_author }: Written): string => original_author || user.login;

/** Gitea has no threads as such. It shows the comments on one line together. */
const threadOf = ({ path, position, original_position }: LineComment): string =>
  `${position || -original_position}:${path}`;

export class Remarks {
  constructor(
    private readonly rest: Rest,
    private readonly writers: Writers,
  ) {}

  /** This list has no pages. */
  comments(number: number): Promise<Comment[]> {
    return this.rest.read(listOf(Comment), "GET ~/issues/{number}/comments", { number });
  }

  async remarkOf(kind: Remark["kind"], written: Written & { id: number }): Promise<Remark> {
    return {
      id: `${kind}:${written.id}`,
      kind,
      author: authorOf(written),
      mayWrite: await this.writers.wrote(written),
      text: written.body,
      url: written.html_url,
    };
  }

  async all(number: number): Promise<Remark[]> {
    const dated: [number | null, Remark][] = [];
    for (const comment of await this.comments(number))
      dated.push([comment.created_at, await this.remarkOf("comment", comment)]);

    const onLines: LineComment[] = [];
    for (const review of await this.reviews(number)) {
      if (review.state === "PENDING" || review.state === "REQUEST_REVIEW") continue;
      const verdict = review.dismissed ? undefined : VERDICTS[review.state];
      const standing = review.dismissed ? { isResolved: true } : verdict && { verdict };
      if (verdict || review.body)
        dated.push([review.submitted_at, { ...(await this.remarkOf("review", review)), ...standing }]);
      if (review.comments_count === 0) continue;
      const route = "GET ~/pulls/{number}/reviews/{id}/comments";
      onLines.push(...(await this.rest.read(listOf(LineComment), route, { number, id: review.id })));
    }

    // Only the comment that starts a conversation is marked. A later review that takes up the line again is not done.
    const conversationOf = (comment: LineComment): string => `${comment.pull_request_review_id} ${threadOf(comment)}`;
    const resolved = new Set(onLines.filter(({ resolver }) => resolver).map(conversationOf));
    for (const comment of onLines.sort((a, b) => a.id - b.id)) {
      const { path, position, original_position, diff_hunk } = comment;
      const line = position || original_position || null;
      const side = original_position && !position ? "old" : "new";
      dated.push([
        comment.created_at,
        {
          ...(await this.remarkOf("line", comment)),
          place: { path, side, line, quote: quoteIn(diff_hunk) },
          thread: threadOf(comment),
          isResolved: resolved.has(conversationOf(comment)),
        },
      ]);
    }
    return oldestFirst(dated);
  }

  /** The only way to a line is a review, and sending one also sends any that the account has begun by hand. */
  async reply(number: number, { thread }: Remark, body: string, account: () => Promise<string>): Promise<void> {
    const [, signed, path] = /^(-?[1-9]\d*):(.+)$/s.exec(thread ?? "") ?? [];
    const hasBegunOne = async (): Promise<boolean> => {
      const self = await account();
      return (await this.reviews(number)).some(({ state, user }) => state === "PENDING" && user.login === self);
    };
    if (!path || (await hasBegunOne())) {
      await this.rest.send("POST ~/issues/{number}/comments", { number, body });
      return;
    }
    const line = Number(signed);
    const comment = { path, body, ...(line > 0 ? { new_position: line } : { old_position: -line }) };
    await this.rest.send("POST ~/pulls/{number}/reviews", { number, event: "COMMENT", comments: [comment] });
  }

  private reviews(number: number): Promise<Review[]> {
    return this.rest.allCounted(listOf(Review), "GET ~/pulls/{number}/reviews", { number });
  }
}
