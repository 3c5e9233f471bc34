import { useMemo, useSyncExternalStore } from "react";

const CHANGED = "holdpoint-stored";

function subscribe(onChange: () => void): () => void {
  for (const name of ["storage", CHANGED]) window.addEventListener(name, onChange);
  return () => ["storage", CHANGED].forEach((name) => window.removeEventListener(name, onChange));
}

const keyOf = (name: string): string => `holdpoint:${name}`;

/** Stores a value in this browser. Null removes it. */
export function store(name: string, value: unknown): void {
  if (value === null) localStorage.removeItem(keyOf(name));
  else localStorage.setItem(keyOf(name), JSON.stringify(value));
  window.dispatchEvent(new Event(CHANGED));
}

/**
 * A value that this browser keeps. `read` gets the stored JSON, or null, and returns a valid value. It must be the same
 * function at every render.
 */
export function useStored<T>(name: string, read: (stored: unknown) => T): [T, (value: T | null) => void] {
  const text = useSyncExternalStore(
    subscribe,
    () => localStorage.getItem(keyOf(name)),
    () => null,
  );
  const value = useMemo(() => read(JSON.parse(text ?? "null")), [read, text]);
  return [value, (next) => store(name, next)];
}

export const readText = (stored: unknown): string => (typeof stored === "string" ? stored : "");

/** Unsent text, which outlasts a reload. The code that sends it must clear it. */
export function useDraft(name: string): [string, (text: string) => void] {
  const [text, setText] = useStored(name, readText);
  return [text, (next) => setText(next || null)];
}
