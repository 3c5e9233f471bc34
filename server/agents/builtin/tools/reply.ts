import { z } from "zod";
import { Reply } from "../../../core/model/forge";
import { defineTool, fail } from "./contract";

export const replyToComment = defineTool({
  name: "reply_to_comment",
  description:
    "Answer a numbered comment from the pull request, in a sentence or two of Markdown. It is posted once a person has approved it. Calling again replaces your answer.",
  effect: "local",
  instant: true,
  phases: ["edit"],
  input: z.object({ comment: z.int().positive(), text: Reply.shape.text.min(1) }),
  output: Reply,
  errors: ["no_comment"],
  run({ comment, text }, { remarkIds }) {
    const to = remarkIds[comment - 1];
    if (to) return { to, text };
    const known =
      remarkIds.length > 0
        ? `The latest comments go from 1 to ${remarkIds.length}.`
        : "No comment waits for an answer.";
    return fail("no_comment", known);
  },
  present: (reply) => ({ output: "The reply waits for approval.", events: [{ type: "reply.drafted", ...reply }] }),
});
