import {
  useEffect,
  useEffectEvent,
  type ComponentProps,
  type KeyboardEvent as ReactKeyEvent,
  type ReactNode,
} from "react";

const TAKES_KEYS = "input, textarea, select, [role=dialog], [role=menu]";

/** A single key, anywhere on the page but where someone is typing. */
export function useShortcut(key: string | undefined, action: () => void): void {
  const act = useEffectEvent(action);
  useEffect(() => {
    if (!key) return;
    const listener = (event: KeyboardEvent): void => {
      if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(TAKES_KEYS)) return;
      event.preventDefault();
      act();
    };
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, [key]);
}

export function submitOnCtrlEnter(event: ReactKeyEvent<HTMLFormElement>): void {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
}

export function Key(props: ComponentProps<"kbd">): ReactNode {
  return (
    <kbd
      aria-hidden
      {...props}
      className="rounded border border-current/30 px-1 font-sans text-[10px] leading-4 font-normal uppercase max-md:hidden"
    />
  );
}
