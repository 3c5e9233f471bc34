import { MutationCache, QueryClient } from "@tanstack/react-query";
import {
  createTRPCClient,
  httpLink,
  httpSubscriptionLink,
  isTRPCClientError,
  retryLink,
  splitLink,
} from "@trpc/client";
import type { inferRouterOutputs } from "@trpc/server";
import { createTRPCOptionsProxy } from "@trpc/tanstack-react-query";
import type { AppRouter } from "@/server/api/router";
import { InputError, type Fault } from "@/server/core/base/faults";
import { keyedCommands, keyHeader } from "./command-keys";

export type Outputs = inferRouterOutputs<AppRouter>;

const url = "/api/trpc";

export const client = createTRPCClient<AppRouter>({
  links: [
    keyedCommands,
    // A command whose reply was lost may have been carried out. Asking again with its key tells the page so.
    retryLink({
      retry: ({ op, attempts, error }) => op.type === "mutation" && !wasAnswered(error) && attempts <= 2,
      retryDelayMs: (attempt) => 400 * attempt,
    }),
    splitLink({
      condition: ({ type }) => type === "subscription",
      true: httpSubscriptionLink({ url }),
      false: httpLink({ url, headers: keyHeader }),
    }),
  ],
});

/** Whether the server answered, as opposed to not being reached. */
function wasAnswered(error: unknown): boolean {
  return isTRPCClientError(error) && error.data !== undefined;
}

/** What a refusal says of single parts of the request. */
export function faultsOf(error: unknown): readonly Fault[] {
  if (error instanceof InputError) return error.faults;
  return (isTRPCClientError<AppRouter>(error) && error.data?.faults) || [];
}

// One client for the whole module is safe, because the server renders no data and so never fills its cache.
export const queryClient: QueryClient = new QueryClient({
  mutationCache: new MutationCache({
    // After a clash the page shows what the other person has saved.
    onError: (error) => faultsOf(error).some(({ clash }) => clash) && queryClient.invalidateQueries(),
  }),
  defaultOptions: {
    // Holdpoint is often on this very machine, so a browser that is offline can still reach it.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && !wasAnswered(error) },
    mutations: { networkMode: "always" },
  },
});

export function isSignedOut(error: unknown): boolean {
  return isTRPCClientError<AppRouter>(error) && error.data?.httpStatus === 401;
}

export const api = createTRPCOptionsProxy<AppRouter>({ client, queryClient });

/** A refusal from a route that is not tRPC's. */
export class Answered extends Error {}

export function explain(error: { message: string }): string {
  return wasAnswered(error) || error instanceof Answered || error instanceof InputError
    ? error.message
    : "Holdpoint can't be reached: check that it is running, and try again.";
}

/** Shows what a command answered, unless something newer has already arrived. */
export function showRun(view: Outputs["runs"]["get"]): void {
  const key = api.runs.get.queryKey({ runId: view.id });
  queryClient.setQueryData(key, (known) => (known && known.seq > view.seq ? known : view));
}
