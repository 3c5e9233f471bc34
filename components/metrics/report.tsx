import type { ReactNode } from "react";
import { count, dollars } from "@/server/core/base/text";
import type { PeriodFilter } from "@/server/core/views/history-filter";
import type { Headlines, Metrics, Ratio } from "@/server/core/views/metrics";
import type { MetricsReport } from "@/server/store/rollups";
import { agentWords } from "../agents/agent-words";
import { withParams, type Params } from "../data/use-address";
import { useProjectNames } from "../data/use-project-names";
import { capitalize, compact, duration, number, oneDecimal, percent } from "../ui/format";
import { Card, Table } from "../ui/layout";
import { Link } from "../ui/link";
import { Legend, Meter } from "../ui/meter";
import { Code } from "../ui/text";
import { reasonWords } from "./facts";
import { ChartCard, Figure, NO_DATA, Ranking } from "./figures";
import { TrendChart } from "./trend-chart";

const show = ({ value }: Ratio, format: (value: number) => string): string | null =>
  value === null ? null : format(value);
const outOf = ({ part, whole }: Ratio, what: string): string => `${number(part)} of ${number(whole)} ${what}`;

const atLeast = (isLowerBound: boolean): string => (isLowerBound ? "≥ " : "");
const costPerMerge = (figures: Headlines): string | null =>
  show(figures.costPerMerge, (usd) => atLeast(figures.costAtLeast > 0) + dollars(usd));

function PullFigures({ pulls, runsOf }: { pulls: Metrics["pulls"]; runsOf: (fact: string) => string }): ReactNode {
  const overMerged = { detail: `over ${count(pulls.merged, "pull request")}`, href: runsOf("pull_merged") };
  return (
    <div className="grid grid-cols-2 gap-3 lg:grid-cols-5">
      <Figure
        name="Open pull requests"
        definition="Tasks whose pull request is open. Until it is merged or closed, they count in no other figure, and neither does what they cost."
        value={number(pulls.open)}
        detail="in no other figure yet"
        href={runsOf("pull_open")}
      />
      <Figure
        name="Merged pull requests"
        definition="Tasks whose pull request was merged, squashed or rebased on the forge, even if that was undone later."
        value={number(pulls.merged)}
        detail="on the forge"
        href={runsOf("pull_merged")}
      />
      <Figure
        name="Closed pull requests"
        definition="Tasks whose pull request was closed without a merge. They are no success."
        value={number(pulls.closed)}
        detail="without a merge"
        href={runsOf("pull_closed")}
      />
      <Figure
        name="Time to merge"
        definition="The mean time from opening a pull request to its merge, over the merged ones."
        value={show(pulls.toMergeMs, duration)}
        {...overMerged}
      />
      <Figure
        name="Rounds of review"
        definition="The mean number of answers that were approved and sent to a pull request after it was opened, over the merged ones."
        value={show(pulls.rounds, oneDecimal)}
        {...overMerged}
      />
    </div>
  );
}

export function Report({
  report,
  filter,
  today,
}: {
  report: MetricsReport;
  filter: PeriodFilter;
  today: string;
}): ReactNode {
  const { total, days } = report;
  const nameOf = useProjectNames();
  const runsOf = (fact: string, narrowed?: Params): string => withParams("/history", { ...filter, ...narrowed, fact });
  /** Beneath a figure: the kinds of task that it counts apart, each a link to them. */
  const apart = (...kinds: [fact: string, runs: number, words: string][]): ReactNode => (
    <p className="flex flex-wrap gap-x-3 text-xs leading-6">
      {kinds.map(
        ([fact, runs, words]) =>
          runs > 0 && (
            <Link key={fact} href={runsOf(fact)} className="link">
              {number(runs)} {words}
            </Link>
          ),
      )}
    </p>
  );
  const { pulls } = total;
  const hasPulls = pulls.open + pulls.merged + pulls.closed > 0;
  const closed = hasPulls ? " A pull request that was closed counts as rejected." : "";
  const spent = `${atLeast(total.costAtLeast + total.unpriced > 0)}${dollars(total.costPerMerge.part)} in all`;
  const tokens = total.inputTokens + total.outputTokens;
  const allTime = total.time.model + total.time.checks + total.time.waiting;
  const times = [
    ["Model", total.time.model, "bg-busy"],
    ["Checks and tools", total.time.checks, "bg-good"],
    ["Waiting for people", total.time.waiting, "bg-hold"],
  ] as const;

  const comparison = (
    title: string,
    rows: readonly [name: string, narrowed: Params, figures: Headlines][],
  ): ReactNode =>
    rows.length > 0 && (
      <Card title={`By ${title.toLowerCase()}`}>
        <Table
          label={`Figures by ${title.toLowerCase()}`}
          columns={[title, "Tasks", "Success", "Green first", "Attempts", "Tried to weaken", "Per merge"]}
          rows={rows.map(([name, narrowed, figures]) => [
            <Link key="name" href={runsOf("stopped", narrowed)} className="link">
              {name}
            </Link>,
            number(figures.runs),
            show(figures.success, percent) ?? NO_DATA,
            show(figures.greenFirst, percent) ?? NO_DATA,
            show(figures.attemptsToGreen, oneDecimal) ?? NO_DATA,
            show(figures.weakened, percent) ? (
              <Link key="weakened" href={runsOf("weakened", narrowed)} className="link">
                {show(figures.weakened, percent)}
              </Link>
            ) : (
              NO_DATA
            ),
            costPerMerge(figures) ?? NO_DATA,
          ])}
        />
      </Card>
    );

  return (
    <div className="flex flex-col gap-4">
      <div className="grid grid-cols-2 gap-3 lg:grid-cols-4">
        <Figure
          name="Success rate"
          definition={`Tasks merged into their target or delivered on a branch, and not undone since, out of those that have ended or are blocked. Tasks still at work or waiting for approval count nowhere yet.${hasPulls ? " A pull request is a success once it is merged. An open one is not counted yet, and a closed one is no success." : ""}`}
          value={show(total.success, percent)}
          detail={outOf(total.success, total.delivered > 0 ? "landed" : "merged")}
          href={runsOf("landed")}
        >
          {apart(
            ["merged", total.delivered > 0 ? total.success.part - total.delivered : 0, "merged"],
            ["delivered", total.delivered, "delivered"],
            ["undone", total.undone, "undone"],
            ["pull_open", pulls.open, "in review, not counted yet"],
          )}
        </Figure>
        <Figure
          name="Green on the first attempt"
          definition="Tasks whose first attempt passed the gate, out of those that reached the gate."
          value={show(total.greenFirst, percent)}
          detail={outOf(total.greenFirst, "gated")}
          href={runsOf("green_first")}
        />
        <Figure
          name="Attempts to green"
          definition="The mean number of the first attempt that passed the gate, over the tasks that ever passed it."
          value={show(total.attemptsToGreen, oneDecimal)}
          detail={`over ${count(total.attemptsToGreen.whole, "task")}`}
          href={runsOf("green")}
        />
        <Figure
          name="Cost per merged change"
          definition="All that was spent, on failed and undone tasks too, divided by the merged or delivered ones. ≥ means that a request was cut off, or had no price or usage. A task with no known cost at all is left out of both."
          value={costPerMerge(total)}
          detail={spent}
          href={runsOf("priced")}
        >
          {total.costPerMerge.value === null && total.costPerMerge.part > 0 && (
            <p className="text-xs text-muted">{spent}</p>
          )}
          {apart(["cost_at_least", total.costAtLeast, "known in part"], ["unpriced", total.unpriced, "unpriced"])}
        </Figure>
        <Figure
          name="Tokens"
          definition="Input and output tokens as the providers reported them. Input includes cached tokens, and output includes reasoning."
          value={tokens > 0 ? atLeast(total.tokensAtLeast > 0) + compact(tokens) : null}
          detail={`${compact(total.inputTokens)} in, ${compact(total.outputTokens)} out`}
          href={runsOf("stopped")}
        >
          {apart(["tokens_at_least", total.tokensAtLeast, "known in part"])}
        </Figure>
        <Figure
          name="Cache share"
          definition="Input tokens that were read from the provider's cache, out of all input tokens."
          value={show(total.cacheShare, percent)}
          detail={`${compact(total.cacheShare.part)} tokens from the cache`}
          href={runsOf("stopped")}
        />
        <Figure
          name="Rejected by reviewers"
          definition={`Tasks rejected at the merge checkpoint${hasPulls ? ", if only in one round of a pull request" : ""}, out of those where a person answered one.`}
          value={show(total.rejected, percent)}
          detail={outOf(total.rejected, "reviewed")}
          href={runsOf("rejected")}
        />
        <Figure
          name="Changes requested"
          definition="Tasks sent back at least once from the merge checkpoint, out of those where a person answered one."
          value={show(total.revised, percent)}
          detail={outOf(total.revised, "reviewed")}
          href={runsOf("revised")}
        />
      </div>

      {hasPulls && <PullFigures pulls={pulls} runsOf={runsOf} />}

      <ChartCard
        title="Over time"
        definition="The tasks that have ended or are blocked, or one of the first four figures above, by the day on which each task was created."
      >
        {days[0] && (
          <TrendChart
            days={days}
            from={filter.from ?? days[0].day}
            to={today}
            href={(period) => runsOf("stopped", period)}
          />
        )}
      </ChartCard>
      <ChartCard
        title="Where the time goes"
        definition="Model: waiting for its replies. Checks and tools: all other work, installs included. People: at checkpoints and while blocked, up to the answer. Time in the queue or behind other runs is left out."
      >
        {allTime > 0 && (
          <Link href={runsOf("stopped")} className="flex flex-col gap-2">
            <Meter parts={times.map(([, ms, color]) => [ms / allTime, color])} />
            <Legend
              items={times.map(([name, ms, color]) => [`${name}: ${duration(ms)} (${percent(ms / allTime)})`, color])}
            />
          </Link>
        )}
      </ChartCard>

      <div className="grid gap-4 lg:grid-cols-2">
        <Ranking
          title="Why tasks stop"
          definition={`Tasks that did not land, by their reason. One that was cancelled while blocked counts under the reason that blocked it.${closed}`}
          items={total.reasons}
          label={reasonWords}
          href={(name) => runsOf(`reason:${name}`)}
        />
        <Ranking
          title="Stops by layer"
          definition={`Model: stuck, out of attempts, a loop, unusable replies, a question, an outside agent that broke down. Harness: a budget or a crash. Environment: the provider, the set-up, a blocked merge. Reviewer: rejected or cancelled.${closed}`}
          items={total.layers}
          label={capitalize}
          href={(name) => runsOf(`layer:${name}`)}
        />
        <Ranking
          title="Commonest type errors"
          definition="In how many tasks the agent introduced an error with this code, whether or not it fixed it later."
          items={total.codes}
          label={(name) => <Code>{name}</Code>}
          href={(name) => runsOf(`code:${name}`)}
        />
        <Ranking
          title="Commonest tool errors"
          definition="In how many tasks a tool answered with this error."
          items={total.toolErrors}
          label={(name) => <Code>{name}</Code>}
          href={(name) => runsOf(`tool:${name}`)}
        />
      </div>
      {comparison(
        "Agent",
        report.agents.map((row) => [agentWords(row.agent), { agent: row.agent }, row]),
      )}
      {comparison(
        "Model",
        report.models.map((row) => [row.model, { model: row.model }, row]),
      )}
      {comparison(
        "Project",
        report.projects.map((row) => [nameOf(row.projectId), { project: row.projectId }, row]),
      )}
    </div>
  );
}
