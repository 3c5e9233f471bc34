import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { MOST_PAGES } from "@/server/core/model/pictures";
import type { ErrandStanding } from "@/server/core/run/errands";
import { isCut, type PageView, type PicturesView } from "@/server/core/views/pictures";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useFormDraft } from "../data/use-form-draft";
import { Button } from "../ui/button";
import { Fold, Form, Input } from "../ui/form";
import { Card } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";
import { PageRow } from "./page-row";

const ROW = "px-4 py-2.5";

/** Pictures of the pages that the change affects, which fill in while they are taken. */
export function PicturesCard({ run, standing }: { run: RunView; standing: ErrandStanding }): ReactNode {
  const query = useQuery(
    api.pictures.get.queryOptions({ runId: run.id, at: run.seq }, { placeholderData: keepPreviousData, gcTime: 0 }),
  );
  const again = useMutation(api.pictures.take.mutationOptions({ onSuccess: showRun }));
  const mayAsk = useCaller().is("member") && run.checkpoint?.kind === "merge";
  const isComing = standing.state === "waiting" || standing.state === "working";
  const aside = (
    <>
      <span role="status" className="flex items-center gap-1.5">
        {isComing && <LoaderCircle className="motion-safe:animate-spin" />}
        {query.data && describe(query.data, standing)}
      </span>
      {mayAsk && !isComing && (standing.state === "failed" || Boolean(query.data?.pages.length)) && (
        <Button small className="text-ink" busy={again.isPending} onClick={() => again.mutate({ runId: run.id })}>
          Take again
        </Button>
      )}
    </>
  );
  return (
    <Card flush title="Before and after" aside={aside}>
      <Loaded query={query}>
        {(view) => (
          <div className="divide-y">
            <div className={`${ROW} flex flex-col gap-2 empty:hidden`}>
              <Refusal error={again.error} />
              {standing.state === "failed" && <Notice tone="hold">{standing.problem}</Notice>}
              {view.warnings.map((warning) => (
                <Notice key={warning} tone="hold">
                  {warning}
                </Notice>
              ))}
            </div>
            <Pages pages={view.pages} isComing={isComing} />
            <LeftOut view={view} />
            {mayAsk && <PageForm runId={run.id} />}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

function describe({ isPlanned, pages }: PicturesView, { state }: ErrandStanding): string {
  const waiting = pages.filter(({ outcome }) => outcome === "waiting");
  if (state === "waiting") return "Waiting for its turn";
  if (state === "failed") return "Not all could be taken";
  if (state === "stopped") return "The review ended before all were taken";
  if (state === "finished") return pages.length > 0 ? count(pages.length, "page") : "No page was pictured";
  if (!isPlanned) return "Finding the pages";
  return waiting.some(({ after }) => !after) ? "Taking the change’s pictures" : "Taking the base’s pictures";
}

const isQuiet = (page: PageView): boolean => page.outcome === "same" && page.problems.length === 0 && !isCut(page);

function Pages({ pages, isComing }: { pages: PageView[]; isComing: boolean }): ReactNode {
  // A page that a person has just named stays in view, whatever it shows.
  const asked = pages.find(({ namedBy }) => namedBy === "person");
  const folded = pages.filter((page) => isQuiet(page) && page !== asked);
  const shown = pages.filter((page) => !folded.includes(page));
  const first = shown.find(({ outcome, after }) => after && !["same", "elsewhere", "unsteady"].includes(outcome));
  return (
    <>
      {shown.map((page) => (
        <div key={page.route} className={ROW}>
          <PageRow page={page} isComing={isComing} isFirst={page === first || page === asked} />
        </div>
      ))}
      {folded.length > 0 && (
        <div className={ROW}>
          <Fold title={`${count(folded.length, "page")} with no difference`}>
            <div className="flex flex-col gap-2 pl-5">
              {folded.map((page) => (
                <PageRow key={page.route} page={page} isComing={isComing} isFirst={false} />
              ))}
            </div>
          </Fold>
        </div>
      )}
    </>
  );
}

function LeftOut({ view: { isPlanned, pages, leftOut, unlisted, lacksRoutes } }: { view: PicturesView }): ReactNode {
  const routes = (why: string): string[] => leftOut.flatMap((each) => (each.why === why ? each.route : []));
  const [unreachable, surplus] = [routes("parameters"), routes("too_many")];
  if (leftOut.length === 0) {
    const note =
      isPlanned && pages.length === 0
        ? "No page was found that uses a changed file."
        : lacksRoutes && "This app’s files don’t tell its routes, so any page but the first has to be named.";
    return note && <p className={`${ROW} text-muted`}>{note}</p>;
  }
  return (
    <div className={ROW}>
      <Fold open={pages.length === 0} title={`${count(leftOut.length + unlisted, "page")} left out`}>
        <div className="flex flex-col gap-2 pl-5">
          {unreachable.length > 0 && (
            <p>
              No link in the app gave a value for the part in brackets. Name a path to have pictures of{" "}
              <Code>{unreachable.join(", ")}</Code>
            </p>
          )}
          {surplus.length > 0 && (
            <p>
              Only the {MOST_PAGES.affected} pages nearest to the change are taken, and {MOST_PAGES.named} that are
              named: <Code>{surplus.join(", ")}</Code>
            </p>
          )}
          {unlisted > 0 && <p>{count(unlisted, "more is", "more are")} not listed.</p>}
        </div>
      </Fold>
    </div>
  );
}

function PageForm({ runId }: { runId: string }): ReactNode {
  const draft = useFormDraft(`page:${runId}`);
  const take = useMutation(
    api.pictures.take.mutationOptions({
      onSuccess(view) {
        draft.clear();
        showRun(view);
      },
    }),
  );
  return (
    <Form
      draft={draft}
      className={`${ROW} flex flex-col gap-2`}
      onSubmit={(field) => take.mutate({ runId, path: field("path") })}
    >
      <div className="flex items-start gap-2">
        <Input bare mono name="path" label="Another page" placeholder="/another/page" className="max-w-sm flex-1" />
        <Button type="submit" busy={take.isPending}>
          Take pictures
        </Button>
      </div>
      <Refusal error={take.error} />
    </Form>
  );
}
