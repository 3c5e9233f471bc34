import { useSearchParams } from "next/navigation";

export type Params = Record<string, string | number | null | undefined>;

export function withParams(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** State that lives in the page's address, so that it can be shared and survives a reload. An empty value removes a key. */
export function useAddress(): [Record<string, string | undefined>, (change: Params, how?: "push") => void] {
  const params = Object.fromEntries(useSearchParams());
  return [
    params,
    (change, how) => {
      const present = Object.fromEntries(new URLSearchParams(location.search));
      history[how ? "pushState" : "replaceState"](null, "", withParams(location.pathname, { ...present, ...change }));
    },
  ];
}
