import { useMemo, useSyncExternalStore } from "react";
import { z } from "zod";

const CHANGED = "holdpoint-stored";

function subscribe(onChange: () => void): () => void {
  for (const name of ["storage", CHANGED]) window.addEventListener(name, onChange);
  return () => ["storage", CHANGED].forEach((name) => window.removeEventListener(name, onChange));
}

const keyOf = (name: string): string => `holdpoint:${name}`;

/** Null forgets it. */
export function store(name: string, value: unknown): void {
  if (value === null) localStorage.removeItem(keyOf(name));
  else localStorage.setItem(keyOf(name), JSON.stringify(value));
  window.dispatchEvent(new Event(CHANGED));
}

/** A value that this browser keeps. `schema` must catch what is missing, and be the same object at every render. */
export function useStored<T>(name: string, schema: z.ZodType<T>): [T, (value: T | null) => void] {
  const text = useSyncExternalStore(
    subscribe,
    () => localStorage.getItem(keyOf(name)),
    () => null,
  );
  const value = useMemo(() => schema.parse(text === null ? undefined : JSON.parse(text)), [schema, text]);
  return [value, (next) => store(name, next)];
}

const Draft = z.string().catch("");

/** Text that is not sent yet, and outlasts a reload. Whoever sends it forgets it. */
export function useDraft(name: string): [string, (text: string) => void] {
  const [text, setText] = useStored(name, Draft);
  return [text, (next) => setText(next || null)];
}
