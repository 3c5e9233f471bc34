import { useQuery } from "@tanstack/react-query";
import { isTRPCClientError } from "@trpc/client";
import type { ReactNode } from "react";
import type { AppRouter } from "@/server/api/router";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { LinkButton } from "../ui/button";
import { Page } from "../ui/layout";
import { Notice } from "../ui/states";

const RETRY_MS = 5000;

/** A page keeps what it has through most errors, but not once its subject is no more. */
export function isGone(error: unknown): error is { message: string } {
  return isTRPCClientError<AppRouter>(error) && error.data?.reason === "not_found";
}

/** In place of the page of a run or a project that was deleted, or never was. */
export function Gone({
  id,
  what,
  error,
}: {
  id: string;
  what: "run" | "project";
  error: { message: string };
}): ReactNode {
  const { inTeam } = useCaller();
  const { data, isPending } = useQuery(
    api.data.fate.queryOptions({ id }, { refetchInterval: ({ state }) => (state.data?.pending ? RETRY_MS : false) }),
  );
  const done = inTeam
    ? "Each worker removes its copies of the files at once or, if it is stopped, when it next starts."
    : "Its files have been removed from the data folder.";
  return (
    <Page
      narrow
      title={data?.wasDeleted === false ? `There is no such ${what}` : `This ${what} is gone`}
      lead={data?.wasDeleted !== false && error.message}
      actions={<LinkButton href="/">Go to the runs</LinkButton>}
    >
      {isPending && <Notice tone="busy">Seeing whether any of its files are left…</Notice>}
      {data?.wasDeleted === false && <Notice tone="bad">{error.message}</Notice>}
      {data?.pending && <StillThere why={data.pending} />}
      {data?.wasDeleted && !data.pending && <Notice tone="good">{done}</Notice>}
    </Page>
  );
}

export function StillThere({ why }: { why: string }): ReactNode {
  return <Notice tone="hold">Some deleted files are still in the data folder. {why} Holdpoint keeps trying.</Notice>;
}
