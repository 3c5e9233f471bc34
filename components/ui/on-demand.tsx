import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ComponentType, ReactNode } from "react";
import { Loaded } from "./states";

/**
 * Loads a large module when it is first needed, so that the rest of the page doesn't wait for it. React's `lazy` is
 * no use here: it keeps its fallback up for 300 ms, however soon the module arrives.
 */
export function useModule<Module>(name: string, load: () => Promise<Module>): UseQueryResult<Module> {
  return useQuery({
    queryKey: ["module", name],
    queryFn: load,
    staleTime: Infinity,
    gcTime: Infinity,
    structuralSharing: false,
  });
}

/** A component whose code is loaded when it is first shown. */
export function onDemand<Props extends object>(
  name: string,
  load: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  return function OnDemand(props: Props): ReactNode {
    const query = useModule(name, async () => ({ Component: await load() }));
    return <Loaded query={query}>{({ Component }) => <Component {...props} />}</Loaded>;
  };
}
