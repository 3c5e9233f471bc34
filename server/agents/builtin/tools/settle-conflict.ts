import { posix } from "node:path";
import { z } from "zod";
import { Side } from "../../../core/model/conflict";
import { RunEvent } from "../../../core/run/events";
import { defineTool, fail } from "./contract";

export const settleConflict = defineTool({
  name: "settle_conflict",
  description:
    'Settle a conflict by keeping one side whole: "target" gives up your change to its paths, and "change" puts your version in place of the target\'s. To combine the two, edit the files instead.',
  effect: "local",
  instant: true,
  phases: ["edit"],
  input: z.object({ path: z.string(), keep: Side }),
  output: z.object({ keep: Side, events: z.array(RunEvent) }),
  errors: ["no_conflict"],
  run({ path, keep }, { chooseSide }) {
    const events = chooseSide(posix.normalize(path), keep);
    if (events) return { keep, events };
    return fail(
      "no_conflict",
      `${path} has no conflict with that side to keep. Name one under "Conflicts", or edit it.`,
    );
  },
  present: ({ keep, events }) => ({
    output:
      keep === "target" ? "The target's side is kept. Leave that part out of your summary." : "Your side is kept.",
    events,
  }),
});
