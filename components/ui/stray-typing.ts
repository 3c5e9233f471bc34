import { useSyncExternalStore } from "react";

// A field can vanish in the middle of a word, as when someone else answers. What is typed after that is more of the same
// text, and no command, until a click, Escape or Tab.

export interface StrayWords {
  /** What the box held as it vanished. */
  had: string;
  added: string;
}

const CHANGED = "holdpoint-stray-words";

type Field = HTMLInputElement | HTMLTextAreaElement;

let field: Field | null = null;
let stray: StrayWords | null = null;

function setStray(words: StrayWords | null): void {
  stray = words;
  window.dispatchEvent(new Event(CHANGED));
}

export function stopTyping(): void {
  field = null;
  if (stray) setStray(null);
}

const isField = (target: unknown): target is Field => target instanceof Element && target.matches("input, textarea");

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  // Windows gives AltGr as Ctrl with Alt.
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  if (key === "Escape" || key === "Tab" || (key === "Enter" && isCommand)) return stopTyping();
  const text = key === "Enter" ? "\n" : key;
  if (!field || field.isConnected || isField(target) || isCommand || text.length > 1) return;
  event.preventDefault();
  event.stopPropagation();
  if (field instanceof HTMLTextAreaElement) setStray({ had: field.value, added: (stray?.added ?? "") + text });
}

function onInput(event: Event): void {
  // Choosing a file or ticking a box is no `InputEvent`.
  if (!(event instanceof InputEvent && isField(event.target))) return;
  stopTyping();
  // A filter may go because it was emptied, and then the person has finished with it.
  if (event.target.value) field = event.target;
}

/** For an effect of the shell. It hears each key before any shortcut or button does. */
export function watchTyping(): () => void {
  const watching = new AbortController();
  const options = { capture: true, signal: watching.signal };
  window.addEventListener("keydown", onKey, options);
  window.addEventListener("input", onInput, options);
  for (const name of ["pointerdown", "popstate", "submit"]) window.addEventListener(name, stopTyping, options);
  return () => watching.abort();
}

function subscribe(onChange: () => void): () => void {
  window.addEventListener(CHANGED, onChange);
  return () => window.removeEventListener(CHANGED, onChange);
}

/** Words that have no box. Whoever gives them one calls `stopTyping`. */
export function useStrayWords(): StrayWords | null {
  return useSyncExternalStore(
    subscribe,
    () => stray,
    () => null,
  );
}
