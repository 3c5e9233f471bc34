import { useQuery } from "@tanstack/react-query";
import { useId, useState, type ComponentProps, type ReactNode } from "react";
import { SCRIPTED_MODEL } from "@/server/core/model/conversation";
import { api } from "../data/api";
import { Input } from "../ui/form";

/** The providers' own lists. Each is a request to its provider, so they are fetched only when wanted. */
export function useOfferedModels(enabled: boolean): string[] {
  return useQuery(api.settings.models.queryOptions(undefined, { enabled, staleTime: 600_000 })).data ?? [];
}

/** Takes any model, and offers those that runs have used and then those that the providers list. */
export function ModelInput(props: ComponentProps<typeof Input>): ReactNode {
  const { data: { models: used = [] } = {} } = useQuery(api.history.choices.queryOptions());
  const [isWanted, setWanted] = useState(false);
  const models = new Set([...used, ...useOfferedModels(isWanted)]);
  const list = useId();
  return (
    <>
      <Input mono name="model" autoComplete="off" list={list} onFocus={() => setWanted(true)} {...props} />
      <datalist id={list}>
        {[...models].map((model) => model !== SCRIPTED_MODEL && <option key={model} value={model} />)}
      </datalist>
    </>
  );
}
