import type { ReactNode } from "react";
import type { Checkpoint } from "@/server/core/model/checkpoint";
import type { RunView } from "@/server/core/views/view";
import { useWhyNotApprove } from "../data/use-caller";
import { ROUND_ENDS } from "../landing/words";
import { DoneLine } from "../run/done-line";
import { Checkbox } from "../ui/form";
import { Notice } from "../ui/states";
import { Pre } from "../ui/text";
import { PackageList } from "./package-list";
import { PlanView } from "./plan-view";
import { Question } from "./question";

/** Every checkpoint but the merge, which has a screen of its own. */
export function CheckpointPanel({ run, checkpoint }: { run: RunView; checkpoint: Checkpoint }): ReactNode {
  const { id } = checkpoint;
  const disabled = useWhyNotApprove(run) !== null;
  switch (checkpoint.kind) {
    case "merge":
      return null;
    case "plan":
      return (
        <Question
          id={id}
          run={run}
          revisable
          title="Go ahead with this plan?"
          yes="Approve the plan"
          no="Reject"
          ifNo={run.pull ? ROUND_ENDS : "The run ends."}
        >
          <PlanView plan={checkpoint.plan} />
          {run.task.doneBy && (
            <p className="font-medium wrap-anywhere">
              <DoneLine run={run} />
            </p>
          )}
        </Question>
      );
    case "command":
      return checkpoint.tool ? (
        <Question
          id={id}
          run={run}
          title="Call this MCP tool?"
          yes="Call it"
          no="Decline"
          ifNo="The agent is told, and goes on without it."
          terms={(field) => ({ always: field("always") !== "" })}
        >
          <Pre label="The call">{checkpoint.command}</Pre>
          <p className="text-muted">{checkpoint.reason}</p>
          <Checkbox
            name="always"
            disabled={disabled}
            label="Always allow this tool in this project, with any arguments"
          />
        </Question>
      ) : (
        <Question
          id={id}
          run={run}
          title="Run this command?"
          yes="Run it"
          no="Decline"
          ifNo="The agent is told, and goes on without it."
          terms={(field) => ({ always: field("always") !== "" })}
        >
          <Pre label="The command">{checkpoint.command}</Pre>
          <p className="text-muted">
            {checkpoint.reason}{" "}
            {run.sandboxed
              ? "It would run in the sandbox, with no network."
              : "There is no sandbox: it would run as you."}
          </p>
          <Checkbox name="always" disabled={disabled} label="Always allow this exact command in this project" />
        </Question>
      );
    case "dependency":
      return (
        <Question
          id={id}
          run={run}
          title="Change the dependencies?"
          yes="Approve and install"
          no="Decline"
          ifNo={run.review ? "The run ends." : "The agent is told, and goes on without them."}
          terms={(field) => ({
            scripts: checkpoint.facts.map(({ name }) => name).filter((name) => field(`scripts ${name}`)),
          })}
        >
          <PackageList run={run} subject={checkpoint} />
        </Question>
      );
    case "sandbox":
      return (
        <Question
          id={id}
          run={run}
          title="Run this project’s code without a sandbox?"
          yes="Run without a sandbox"
          no="Decline"
          ifNo="The run stops, and can be resumed once there is a sandbox."
        >
          <p>{checkpoint.problem}</p>
          <Notice tone="hold">
            Without one, the project’s tests and whatever the agent writes run as you, with your files and your network.
            Your answer holds for this project until you revoke it on the project’s page.
          </Notice>
        </Question>
      );
  }
}
