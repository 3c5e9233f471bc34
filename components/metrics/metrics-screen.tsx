"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { z } from "zod";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { ProjectAndModel } from "../history/filters";
import { Segments } from "../ui/form";
import { Page } from "../ui/layout";
import { Loaded } from "../ui/states";
import { addDays } from "./days";
import { Report } from "./report";

const Period = z.enum(["7", "30", "90", "all"]).catch("30");
const PERIODS = Period.unwrap().options.map((days) => [days, days === "all" ? "All time" : `${days} days`] as const);

export function MetricsScreen(): ReactNode {
  const [params, setParams] = useAddress();
  const period = Period.parse(params.days);
  const choices = useQuery(api.history.choices.queryOptions());
  return (
    <Page
      title="Metrics"
      lead="Each figure links to the runs behind it. Questions, the scripted example, reviewed branches and undos are not counted."
    >
      <div className="grid grid-cols-2 items-center gap-2 md:grid-cols-[1fr_14rem_14rem]">
        <div className="max-md:col-span-2">
          <Segments label="Period" value={period} choices={PERIODS} onChange={(days) => setParams({ days })} />
        </div>
        <ProjectAndModel />
      </div>
      <Loaded query={choices}>
        {({ today }) => (
          <PeriodReport today={today} from={period === "all" ? undefined : addDays(today, 1 - Number(period))} />
        )}
      </Loaded>
    </Page>
  );
}

function PeriodReport({ today, from }: { today: string; from: string | undefined }): ReactNode {
  const [{ project, model }] = useAddress();
  const filter = { project, model, from };
  const query = useQuery(api.history.metrics.queryOptions(filter, { placeholderData: keepPreviousData }));
  return <Loaded query={query}>{(report) => <Report report={report} filter={filter} today={today} />}</Loaded>;
}
