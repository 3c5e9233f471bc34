"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { readFilter } from "@/server/core/views/read-filter";
import { STATUS_WORDS } from "@/server/core/views/status";
import { agentWords } from "../agents/agent-words";
import { api } from "../data/api";
import { useAddress, withParams } from "../data/use-address";
import { describeFact } from "../metrics/facts";
import { Button, buttonClass } from "../ui/button";
import { Input } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/states";
import { AddressSelect, ProjectAndModel, REASON_WORDS } from "./filters";
import { RunList } from "./run-list";

const STATUS_CHOICES = Object.entries(STATUS_WORDS)
  .flatMap((choice) =>
    choice[0] === "done"
      ? Object.entries({
          merged: "Merged",
          delivered: "Delivered",
          in_review: "In review",
          closed: "Closed",
          answered: "Answered",
          undone: "Undone",
          done: "Done in any way",
        })
      : [choice],
  )
  .concat([["ended", "Ended in any way"]]);

export function HistoryScreen(): ReactNode {
  const [params, setParams] = useAddress();
  // The address changes a moment after a key is pressed, and a field that waited for it would lose its caret.
  const [typed, setTyped] = useState<Record<string, string>>({});
  const { filter, problems } = readFilter(params);
  const before = /^[1-9]\d{0,8}$/.test(params.before ?? "") ? Number(params.before) : undefined;
  const page = useQuery(api.history.search.queryOptions({ ...filter, before }, { placeholderData: keepPreviousData }));
  const { data: outside = [] } = useQuery(api.settings.agents.queryOptions());
  const agents = ["builtin", ...outside.map(({ name }) => name)].map((name) => [name, agentWords(name)] as const);
  const filtered = Object.keys(filter).length > 0 || problems.length > 0;

  const field = (name: "q" | "from" | "to"): Parameters<typeof Input>[0] => ({
    label: name,
    value: typed[name] ?? (name === "q" ? params : filter)[name] ?? "",
    onBlur: () => setTyped({}),
    onChange({ target: { value } }) {
      setTyped({ [name]: value });
      setParams({ [name]: value, before: null });
    },
  });
  const clear = (): void => setParams(Object.fromEntries(Object.keys(params).map((name) => [name, null])));
  const exportLink = (
    <a href={withParams("/api/history.csv", filter)} download className={buttonClass({})}>
      <Download />
      Export CSV
    </a>
  );

  return (
    <Page title="History" actions={exportLink}>
      <div role="search" className="grid grid-cols-2 items-end gap-2 md:grid-cols-5">
        <Input
          {...field("q")}
          bare
          type="search"
          label="Search"
          placeholder="Search goals, summaries and ids"
          className="col-span-2 md:col-span-3"
        />
        <Input {...field("from")} type="date" label="From" className="text-xs" />
        <Input {...field("to")} type="date" label="To" className="text-xs" />
        <ProjectAndModel />
        <AddressSelect name="status" label="Status" all="Any status" choices={STATUS_CHOICES} />
        <AddressSelect
          name="reason"
          label="Reason for stopping"
          all="Any reason"
          choices={Object.entries(REASON_WORDS)}
        />
        <AddressSelect name="agent" label="Agent" all="Any agent" choices={agents} />
      </div>
      {problems.length > 0 && <Notice tone="bad">{problems.join("\n")}</Notice>}
      <Card
        flush
        title={filter.fact ? describeFact(filter.fact) : filtered ? "Matching runs" : "All runs"}
        aside={
          filtered && (
            <Button small look="quiet" onClick={clear}>
              <X />
              Clear the filters
            </Button>
          )
        }
      >
        <Loaded query={page}>
          {({ rows }) => {
            if (rows.length > 0) return <RunList rows={rows} />;
            if (filtered) return <Empty title="No run matches">Try fewer words, or clear the filters.</Empty>;
            return <Empty title="There are no runs yet">Every run will be kept here, with all of its steps.</Empty>;
          }}
        </Loaded>
      </Card>
      {(before || page.data?.next) && (
        <nav aria-label="Pages" className="flex justify-end gap-2">
          <Button disabled={!before} onClick={() => setParams({ before: null }, "push")}>
            Newest
          </Button>
          <Button disabled={!page.data?.next} onClick={() => setParams({ before: page.data?.next }, "push")}>
            Older
          </Button>
        </nav>
      )}
    </Page>
  );
}
