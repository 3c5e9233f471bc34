import { useMutation } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { count } from "@/server/core/base/text";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useCaller } from "../data/use-caller";
import { store } from "../data/use-stored";
import { Button } from "../ui/button";
import { DraftArea } from "../ui/draft-area";
import { Card } from "../ui/layout";
import { Meter } from "../ui/meter";
import { Confirm } from "../ui/dialogs";

function describe({ passed, typeErrors, failedTests }: RunView["results"][number]): string {
  if (passed) return "Passed";
  const faults = [
    typeErrors > 0 && count(typeErrors, "type error"),
    failedTests > 0 && count(failedTests, "failing test"),
  ];
  return faults.filter(Boolean).join(", ") || "Failed a check";
}

export function AttemptsCard({ run }: { run: RunView }): ReactNode {
  const [asked, setAsked] = useState<number | null>(null);
  const draft = `rewind:${run.id}`;
  const rewind = useMutation(
    api.changes.rewind.mutationOptions({
      onSuccess(rewound) {
        store(draft, null);
        showRun(rewound);
      },
    }),
  );
  const { is } = useCaller();
  const most = Math.max(1, ...run.results.map(({ typeErrors, failedTests }) => typeErrors + failedTests));
  return (
    <Card title="Errors by attempt">
      <ol className="grid grid-cols-[auto_minmax(2rem,1fr)_auto_auto] items-center gap-x-3 gap-y-1">
        {run.results.map((result) => (
          <li key={result.attempt} className="col-span-4 grid min-h-7 grid-cols-subgrid items-center">
            <span className="text-muted">Attempt {result.attempt}</span>
            <Meter
              parts={[
                [result.typeErrors / most, "bg-bad"],
                [result.failedTests / most, "bg-hold"],
              ]}
            />
            <span className={result.passed ? "text-good" : undefined}>{describe(result)}</span>
            {result.rewindable && is("member") && (
              <Button
                small
                look="quiet"
                aria-label={`Rewind to attempt ${result.attempt}`}
                onClick={() => setAsked(result.attempt)}
              >
                <Undo2 />
                <span className="max-sm:hidden">Rewind</span>
              </Button>
            )}
          </li>
        ))}
      </ol>
      {asked !== null && (
        <Confirm
          title={`Rewind to attempt ${asked}?`}
          description="The files go back to how that attempt left them, and are checked again. If they fail, or you leave a note, the agent goes on from there."
          verb="Rewind"
          command={rewind}
          onConfirm={(field) =>
            rewind.mutate({ runId: run.id, attempt: asked, note: field("note") }, { onSuccess: () => setAsked(null) })
          }
          onClose={() => setAsked(null)}
        >
          <DraftArea draft={draft} name="note" label="Note for the agent (optional)" />
        </Confirm>
      )}
    </Card>
  );
}
