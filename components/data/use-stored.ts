import { useMemo, useSyncExternalStore } from "react";
import type { z } from "zod";

const CHANGED = "holdpoint-stored";

function subscribe(onChange: () => void): () => void {
  for (const name of ["storage", CHANGED]) window.addEventListener(name, onChange);
  return () => ["storage", CHANGED].forEach((name) => window.removeEventListener(name, onChange));
}

/** A value that this browser keeps. `schema` must catch what is missing, and be the same object at every render. */
export function useStored<T>(name: string, schema: z.ZodType<T>): [T, (value: T | null) => void] {
  const key = `holdpoint:${name}`;
  const text = useSyncExternalStore(
    subscribe,
    () => localStorage.getItem(key),
    () => null,
  );
  const value = useMemo(() => schema.parse(text === null ? undefined : JSON.parse(text)), [schema, text]);
  const store = (next: T | null): void => {
    if (next === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(next));
    window.dispatchEvent(new Event(CHANGED));
  };
  return [value, store];
}
