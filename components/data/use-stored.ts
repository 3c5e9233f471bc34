import { useMemo, useSyncExternalStore } from "react";
import { keyOf, parse, setAtRisk, write } from "./storage";

const CHANGED = "holdpoint-stored";

function subscribe(onChange: () => void): () => void {
  for (const name of ["storage", CHANGED]) window.addEventListener(name, onChange);
  return () => ["storage", CHANGED].forEach((name) => window.removeEventListener(name, onChange));
}

/** This tab's drafts, as JSON. Each is read from storage once, so that another tab's typing never replaces this one's. */
const drafts = new Map<string, string | null>();

/** Stores a value in this browser. Null removes it, and a draft of that name. */
export function store(name: string, value: unknown): void {
  const key = keyOf(name);
  write(localStorage, key, value === null ? null : JSON.stringify(value));
  if (value === null) keepDraft(name, null, "tab");
  window.dispatchEvent(new Event(CHANGED));
}

/**
 * A value that this browser keeps, and its tabs share. `read` gets the stored JSON, or null, and returns a valid value. It
 * must be the same function at every render.
 */
export function useStored<T>(name: string, read: (stored: unknown) => T): [T, (value: T | null) => void] {
  const text = useSyncExternalStore(
    subscribe,
    () => localStorage.getItem(keyOf(name)),
    () => null,
  );
  const value = useMemo(() => read(parse(text)), [read, text]);
  return [value, (next) => store(name, next)];
}

/**
 * How far a draft reaches. Each outlasts a dialog and a visit to another page. One of a "tab" outlasts a reload too, and one
 * of the "browser" is also offered to a tab that has none of its own. One in "memory" is never stored: it is for secrets.
 */
export type Reach = "memory" | "tab" | "browser";

export function keepDraft(name: string, value: unknown, reach: Reach): void {
  const key = keyOf(name);
  const text = value === null ? null : JSON.stringify(value);
  drafts.set(key, text);
  const isStored = write(sessionStorage, key, reach === "memory" ? null : text) && reach !== "memory";
  if (reach === "browser") write(localStorage, key, text);
  setAtRisk(key, text !== null && !isStored);
  window.dispatchEvent(new Event(CHANGED));
}

/** The keys of all that this tab keeps or shares, whoever's it is. */
export function keptKeys(): string[] {
  const inMemory = [...drafts].flatMap(([key, text]) => (text === null ? [] : key));
  return [...new Set([...inMemory, ...Object.keys(sessionStorage), ...Object.keys(localStorage)])];
}

/** The names of this person's drafts that start like this. */
export function keptNames(start: string): string[] {
  const whole = keyOf(start);
  return keptKeys().flatMap((key) => (key.startsWith(whole) ? start + key.slice(whole.length) : []));
}

export function forgetKey(key: string): void {
  drafts.delete(key);
  for (const storage of [sessionStorage, localStorage]) write(storage, key, null);
  setAtRisk(key, false);
  window.dispatchEvent(new Event(CHANGED));
}

function draftText(name: string): string | null {
  const key = keyOf(name);
  if (!drafts.has(key)) drafts.set(key, sessionStorage.getItem(key) ?? localStorage.getItem(key));
  return drafts.get(key) ?? null;
}

export const readDraft = (name: string): unknown => parse(draftText(name));

/** What `keepDraft` has under this name, or null. */
export function useKeptDraft(name: string): unknown {
  const text = useSyncExternalStore(
    subscribe,
    () => draftText(name),
    () => null,
  );
  return useMemo(() => parse(text), [text]);
}

export const readText = (stored: unknown): string => (typeof stored === "string" ? stored : "");

/** Unsent text, which outlasts a reload. The code that sends it must clear it. */
export function useDraft(name: string): [string, (text: string) => void] {
  return [readText(useKeptDraft(name)), (next) => keepDraft(name, next || null, "browser")];
}
