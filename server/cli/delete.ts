import type { Environment } from "../config/environment";
import { refuse } from "../core/base/errors";
import { count, listSome } from "../core/base/text";
import { describePlan, type DeletionPlan } from "../core/views/deletion";
import { printable, printableJson } from "./check/printable";
import { Connection } from "./connection";
import { EXIT } from "./exit-codes";
import { confirm, isInteractive } from "./prompt";

/** `holdpoint delete RUN`. It gives the exit code. */
export async function runDelete(
  runId: string,
  { json, withFollowUps }: { json: boolean; withFollowUps: boolean },
  env: Environment,
): Promise<number> {
  const connection = new Connection(env);
  try {
    const plan = await connection.request((api) => api.data.planRun.query({ runId }));
    const followUps = plan.followUps.map(({ id }) => id);
    if (!json && isInteractive(env)) {
      // A person may take a while, or start the dashboard to look, and that needs the data folder.
      await connection.close();
      if (!(await agrees(plan))) {
        console.error("Nothing was deleted.");
        return EXIT.refused;
      }
    } else if (followUps.length > 0 && !withFollowUps) {
      refuse(
        `Run ${plan.id} has been followed up by ${listSome(followUps)}, with a copy of its conversation: pass --with-follow-ups to delete that too.`,
      );
    }
    const { pending } = await connection.request((api) => api.data.deleteRun.mutate({ runId: plan.id, followUps }));
    const others = [...plan.questions, ...followUps];
    if (json) console.log(printableJson({ deleted: [plan.id, ...others], pending }));
    else
      console.log(
        `Deleted run ${plan.id}${others.length > 0 ? `, and ${count(others.length, "run")} that held a copy of it` : ""}.`,
      );
    if (pending)
      console.error(printable(`Some of its files are still there. ${pending} Holdpoint tries again whenever it runs.`));
    return EXIT.success;
  } finally {
    await connection.close();
  }
}

function agrees(plan: DeletionPlan): Promise<boolean> {
  const lines = [
    `Run ${plan.id}: ${plan.title}`,
    ...describePlan(plan),
    ...plan.followUps.map(({ id, title }) => `  ${id}  ${title}`),
  ];
  console.error(lines.map(printable).join("\n"));
  return confirm("Delete it for good?");
}
