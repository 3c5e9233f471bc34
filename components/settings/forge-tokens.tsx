import { useMutation, useQuery, type UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { FORGE_NAMES, type ForgeSite } from "@/server/core/model/forge";
import { api, client, queryClient } from "../data/api";
import { Button } from "../ui/button";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";
import { Code } from "../ui/text";

export function useTokenRemoval(): UseMutationResult<void, Error, { site: ForgeSite; was: string | null }> {
  return useMutation({
    mutationFn: (token) => client.forge.removeToken.mutate(token),
    onSuccess: () => queryClient.invalidateQueries(api.forge.pathFilter()),
  });
}

/** A token outlasts the projects on its forge, so there must be a place to remove it that is no project's. */
export function ForgeTokens(): ReactNode {
  const { data: tokens = [] } = useQuery(api.forge.tokens.queryOptions());
  const remove = useTokenRemoval();
  if (tokens.length === 0) return null;
  return (
    <Card title="Forge tokens" aside="A project’s page takes new ones">
      <ul className="flex flex-col gap-2">
        {tokens.map(({ site, stamp }) => (
          <li key={site.kind + site.url} className="flex items-center justify-between gap-3">
            <span className="min-w-0">
              {FORGE_NAMES[site.kind]} at <Code>{site.url}</Code>
            </span>
            <Button
              small
              aria-label={`Remove the token for ${site.url}`}
              onClick={() => remove.mutate({ site, was: stamp })}
            >
              Remove
            </Button>
          </li>
        ))}
      </ul>
      <Refusal error={remove.error} />
    </Card>
  );
}
