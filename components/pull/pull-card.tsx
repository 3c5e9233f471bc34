import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { FORGE_NAMES } from "@/server/core/model/forge";
import type { PullView } from "@/server/core/views/pull";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { useKeptDraft } from "../data/use-stored";
import { useOpenRun } from "../new-task/use-open-run";
import { pullNoteDraft } from "../run/left-words";
import { Button, LinkButton } from "../ui/button";
import { Fold } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Paged, Refusal } from "../ui/states";
import { Badge, PULL_LOOKS } from "../ui/status";
import { Code, When } from "../ui/text";
import { ConcernsForm } from "./concerns-form";
import { ForgeLink } from "./forge-link";
import { byOutcome, CheckItem, ConflictItem, RemarkItem } from "./items";

interface Props {
  run: RunView;
  pull: PullView;
}

/** A run's pull request, as the forge last told of it. */
export function PullCard({ run, pull }: Props): ReactNode {
  const [{ more }] = useAddress();
  const { is } = useCaller();
  const refresh = useMutation(api.pulls.refresh.mutationOptions({ onSuccess: showRun }));
  const isWriting = useKeptDraft(pullNoteDraft(run.id)) !== null;
  const needsPerson = run.stop?.reason === "pull_request";
  const hasForm = is("member") && (needsPerson || (pull.mayHandOver && (Boolean(more) || isWriting)));
  const aside = (
    <>
      <span role="status" className="text-xs empty:hidden">
        {refresh.isSuccess && !pull.problem && (
          <>
            Refreshed <When time={refresh.submittedAt} />
          </>
        )}
      </span>
      <Button small className="text-ink" busy={refresh.isPending} onClick={() => refresh.mutate({ runId: run.id })}>
        {!refresh.isPending && <RotateCw />}
        Refresh
      </Button>
    </>
  );
  const title = (
    <span className="flex flex-wrap items-center gap-x-2">
      <ForgeLink url={pull.url}>Pull request #{pull.number}</ForgeLink> <StateBadge pull={pull} />
    </span>
  );
  return (
    <Card title={title} aside={aside} className={needsPerson ? "border-hold/50" : undefined}>
      <Refusal error={refresh.error} />
      <Troubles run={run} pull={pull} />
      {needsPerson && !is("member") && <Notice tone="neutral">Answering it takes the role member.</Notice>}
      {hasForm && (
        <div className="border-b pb-4">
          <ConcernsForm run={run} pull={pull} />
        </div>
      )}
      {pull.round ? (
        // During a round, the page is about the agent's work.
        <Fold title="Its checks and comments">
          <div className="flex flex-col gap-4">
            <Head run={run} pull={pull} />
            <Lists run={run} pull={pull} above={[]} />
          </div>
        </Fold>
      ) : (
        <>
          <Head run={run} pull={pull} />
          <Lists run={run} pull={pull} above={hasForm ? pull.concerns.filter(({ isNew }) => isNew) : []} />
        </>
      )}
    </Card>
  );
}

function StateBadge({ pull: { state, isDraft, mergeCommit } }: Pick<Props, "pull">): ReactNode {
  const [Icon, tone] = PULL_LOOKS[state];
  const merged = mergeCommit ? `Merged as ${mergeCommit.slice(0, 7)}` : "Merged";
  return (
    <Badge tone={state === "open" && isDraft ? "neutral" : tone}>
      <Icon className="size-3.5" />
      {{ open: isDraft ? "Draft" : "Open", merged, closed: "Closed" }[state]}
    </Badge>
  );
}

function Troubles({ run, pull: { problem, state, round, wasDropped, forge } }: Props): ReactNode {
  const project = (
    <LinkButton small href={`/projects/${run.projectId}`}>
      <span className="text-ink">Check the connection</span>
    </LinkButton>
  );
  return (
    <>
      {problem && (
        <Notice tone="hold" action={project}>
          It can’t be followed at the moment, so what is shown may be out of date. {problem}
        </Notice>
      )}
      {round && state !== "open" && (
        <Notice tone="hold">
          {state === "merged"
            ? "It has been merged meanwhile, so nothing can be added to it. Give this round up, and follow the run up with a new task."
            : `It has been closed meanwhile. Reopen it on ${FORGE_NAMES[forge]} and refresh, or give this round up.`}
        </Notice>
      )}
      {!round && wasDropped && state === "open" && (
        <Notice tone="neutral">The last round was given up. The timeline says why.</Notice>
      )}
      {!round && state === "closed" && (
        <p className="text-muted">It is no longer followed. If it is reopened on {FORGE_NAMES[forge]}, refresh it.</p>
      )}
    </>
  );
}

/** Whether the commit that would be merged is one that has been gated and approved. */
function Head({ run, pull }: Props): ReactNode {
  const review = useMutation(api.runs.review.mutationOptions({ onSuccess: useOpenRun() }));
  const { is } = useCaller();
  const head = <Code>{pull.head.slice(0, 7)}</Code>;
  if (pull.isVouched) return <p>Its head, {head}, has Holdpoint’s status.</p>;
  if (pull.head === pull.approved) {
    return (
      <Notice tone="hold">
        Its head, {head}, was approved, but could not be given Holdpoint’s status. {pull.unvouched}
      </Notice>
    );
  }
  const action = pull.state === "open" && !pull.round && is("member") && (
    <Button
      small
      className="text-ink"
      busy={review.isPending || review.isSuccess}
      onClick={() => review.mutate({ projectId: run.projectId, branch: pull.url, protect: run.task.protect })}
    >
      Review its head
    </Button>
  );
  return (
    <>
      <Notice tone="hold" action={action}>
        Its head, {head}, has no status from Holdpoint: someone pushed after <Code>{pull.approved.slice(0, 7)}</Code>{" "}
        was approved.
      </Notice>
      <Refusal error={review.error} />
    </>
  );
}

/** `above` are the concerns that the form shows already. */
function Lists({ run, pull, above }: Props & { above: PullView["concerns"] }): ReactNode {
  const isAbove = (kind: string, id: string | null): boolean =>
    above.some((concern) => concern.kind === kind && concern.id === id);
  const checks = byOutcome(pull.checks).filter(({ id }) => !isAbove("check", id));
  // A review that only holds comments on lines has nothing of its own to show.
  const said = pull.remarks.filter(({ text, verdict }) => text.trim() !== "" || verdict);
  const remarks = said.filter(({ id }) => !isAbove("remark", id));
  const unread = `Not read from ${FORGE_NAMES[pull.forge]} yet.`;
  const part = <Item extends { id: string }>(
    title: string,
    items: readonly Item[],
    all: number,
    show: (item: Item) => ReactNode,
  ): ReactNode => (
    <div className="flex min-w-0 flex-col gap-2">
      <h3 className="text-xs font-medium text-muted">{title}</h3>
      {items.length > 0 ? (
        <Paged items={items} size={10}>
          {(shown) => (
            <ul aria-label={title} className="flex flex-col gap-3">
              {shown.map((item) => (
                <li key={item.id}>{show(item)}</li>
              ))}
            </ul>
          )}
        </Paged>
      ) : (
        <p className="text-muted">{all > 0 ? "No others." : pull.isSeen ? "None." : unread}</p>
      )}
    </div>
  );
  return (
    <>
      {pull.conflicts.length > 0 && !isAbove("conflict", null) && (
        <ConflictItem paths={pull.conflicts} target={run.task.target} />
      )}
      <div className="grid gap-4 lg:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]">
        {part("Checks", checks, pull.checks.length, (check) => (
          <CheckItem check={check} />
        ))}
        {part("Reviews and comments", remarks, said.length, (remark) => (
          <RemarkItem remark={remark} />
        ))}
      </div>
    </>
  );
}
