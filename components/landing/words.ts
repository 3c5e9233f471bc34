import { count } from "@/server/core/base/text";
import type { Delivery, LandAs } from "@/server/core/model/delivery";
import type { RunView } from "@/server/core/views/view";

export function wayOf(delivery: Delivery | null): LandAs {
  if (delivery?.pull) return "pr";
  return !delivery ? "merge" : delivery.remote ? "push" : "branch";
}

/** The labels of the merge bar's button and of its dialog's button, which say what approving does. */
export function approvalWords({ files, task, delivery }: RunView): { consequence: string; verb: string } {
  const change = count(files.length, "file");
  if (!delivery) return { consequence: `Merge ${change} into ${task.target}`, verb: "Approve and merge" };
  if (delivery.remote) return { consequence: `Push ${change} to ${delivery.remote}`, verb: "Approve and push" };
  return { consequence: `Commit ${change} to ${delivery.extend ? "the" : "a new"} branch`, verb: "Approve and commit" };
}
