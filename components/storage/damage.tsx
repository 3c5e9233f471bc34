import { useState, type ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import type { RunView } from "@/server/core/views/view";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Page } from "../ui/layout";
import { Notice } from "../ui/states";
import { DeleteRun } from "./delete-run";

export function DamageNotice({ run }: { run: RunView }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const { is } = useCaller();
  if (!run.damage) return null;
  const action = is("admin") && (
    <Button small onClick={() => setAsking(true)}>
      Delete the run
    </Button>
  );
  return (
    <>
      <Notice tone="bad" action={action}>
        {run.damage.message}
      </Notice>
      {isAsking && <DeleteRun runId={run.id} onClose={() => setAsking(false)} />}
    </>
  );
}

/** In place of the page of a run whose log can't be read. */
export function UnreadableRun({ run }: { run: RunView }): ReactNode {
  const fate = run.merged ? ` What it landed on ${run.merged.branch} stays there.` : "";
  return (
    <Page narrow title={firstLine(run.goal, 160)} lead={`This run can’t be opened.${fate}`}>
      <DamageNotice run={run} />
    </Page>
  );
}
