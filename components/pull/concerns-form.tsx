import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { PullView } from "@/server/core/views/pull";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { api, showRun } from "../data/api";
import { useAddress } from "../data/use-address";
import { useFormDraft } from "../data/use-form-draft";
import { keepDraft } from "../data/use-stored";
import { pullNoteDraft } from "../run/left-words";
import { Button } from "../ui/button";
import { Checkbox, Fold, Form } from "../ui/form";
import { Refusal } from "../ui/states";
import { CheckItem, ConflictItem, nameOfRemark, RemarkItem } from "./items";

type Concern = PullView["concerns"][number];

/** A stranger's words reach the agent only if a person has chosen them. */
const isUsuallyChosen = ({ isNew, isTrusted }: Concern): boolean => isNew && isTrusted;
const keysOf = (concerns: readonly Concern[]): string[] => concerns.map(({ key }) => key);

function subjectOf({ kind, id }: Concern, pull: PullView, target: string): [name: string, item: ReactNode] {
  const check = kind === "check" && pull.checks.find((other) => other.id === id);
  if (check) return [`${check.name} failed`, <CheckItem key={id} check={check} />];
  const remark = kind === "remark" && pull.remarks.find((other) => other.id === id);
  if (remark) return [nameOfRemark(remark), <RemarkItem key={id} remark={remark} />];
  return [`The conflict with ${target}`, <ConflictItem key={kind} paths={pull.conflicts} target={target} />];
}

/** What a pull request asks for, to hand to the agent or to leave. With nothing new there, it takes only a note. */
export function ConcernsForm({ run, pull }: { run: RunView; pull: PullView }): ReactNode {
  const [{ more }, setParams] = useAddress();
  const draft = pullNoteDraft(run.id);
  const note = useMessage(draft);
  const ticks = useFormDraft(`concerns:${run.id}`);
  const close = (): void => {
    ticks.clear();
    setParams({ more: null });
  };
  const handOver = useMutation(
    api.pulls.handOver.mutationOptions({
      onSuccess(view) {
        note.clear();
        close();
        // The page then follows the run again, and so shows its change once that waits.
        setParams({ tab: null, step: null });
        showRun(view);
      },
    }),
  );
  const leave = useMutation(
    api.pulls.leave.mutationOptions({
      onSuccess(view) {
        close();
        showRun(view);
      },
    }),
  );

  const { concerns, mayHandOver } = pull;
  const fresh = concerns.filter(({ isNew }) => isNew);
  const earlier = concerns.filter(({ isNew }) => !isNew);
  const isChosen = (concern: Concern): boolean => Boolean(ticks.texts[concern.key] ?? isUsuallyChosen(concern));
  const left = fresh.filter((concern) => !isChosen(concern));

  const setText = (text: string): void => {
    note.setText(text);
    // Only its draft may be keeping the form open, and whoever empties the box to start again must not lose it.
    if (!text && fresh.length === 0) keepDraft(draft, "", "tab");
  };

  const list = (label: string, some: readonly Concern[]): ReactNode => (
    <ul aria-label={label} className="flex flex-col gap-3">
      {some.map((concern) => {
        const [name, item] = subjectOf(concern, pull, run.task.target);
        return (
          <li key={concern.key} className="flex items-start">
            {mayHandOver && (
              <Checkbox
                name={concern.key}
                defaultChecked={isUsuallyChosen(concern)}
                label={<span className="sr-only">{name}</span>}
              />
            )}
            {item}
          </li>
        );
      })}
    </ul>
  );

  return (
    <Form
      draft={ticks}
      onSubmit={() => {
        leave.reset();
        handOver.mutate({
          runId: run.id,
          keys: keysOf(concerns.filter(isChosen)),
          left: keysOf(left),
          note: note.text,
          attachments: note.files,
        });
      }}
    >
      {fresh.length > 0 && list("New on the pull request", fresh)}
      {mayHandOver && earlier.length > 0 && (
        <Fold keep title={`Handed over or left before (${earlier.length})`}>
          {list("Handed over or left before", earlier)}
        </Fold>
      )}
      {mayHandOver && (
        <Composer
          key={more}
          message={{ ...note, setText }}
          place={{ runId: run.id }}
          autoFocus={Boolean(more)}
          rows={fresh.length > 0 ? 1 : 2}
          label={fresh.length > 0 ? "Note for the agent (optional)" : "What else should the agent do?"}
        />
      )}
      <Refusal error={handOver.error ?? leave.error} />
      <div className="flex flex-wrap items-center gap-2">
        {mayHandOver && (
          <Button type="submit" look="primary" shortcut="h" busy={handOver.isPending}>
            Hand to the agent
          </Button>
        )}
        {fresh.length > 0 ? (
          <Button
            busy={leave.isPending}
            onClick={() => {
              handOver.reset();
              leave.mutate({ runId: run.id, keys: keysOf(fresh) });
            }}
          >
            {fresh.length > 1 ? "Leave them all" : "Leave it"}
          </Button>
        ) : (
          <Button
            onClick={() => {
              note.discard();
              close();
            }}
          >
            Discard
          </Button>
        )}
        <p className="min-w-0 flex-1 basis-64 text-muted">
          {mayHandOver
            ? `${left.length > 0 ? "What is not ticked is left unanswered. " : ""}Nothing is pushed or posted before the answer has passed the gate and been approved.`
            : "This run has no agent. Push to the pull request yourself, and then review its new head here."}
        </p>
      </div>
    </Form>
  );
}
