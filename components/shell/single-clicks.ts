import { useEffect } from "react";
import { queryClient } from "../data/api";

const controlOf = ({ target }: Event): Element | null =>
  target instanceof Element ? target.closest("button, a, label, [role=menuitem]") : null;

/**
 * A quick server has answered before the second half of a double click, which would then send the command again, or press
 * whatever has taken the button's place. That click is dropped. Buttons such as "Show more" can still be clicked quickly.
 */
export function useSingleClicks(): void {
  useEffect(() => {
    let first: Element | null = null;
    let hasSent = false;
    const onClick = (event: MouseEvent): void => {
      const control = controlOf(event);
      // A label passes its click on to its own field, which is no second click.
      if (first instanceof HTMLLabelElement && control === first.control) return;
      if (event.detail <= 1) {
        first = control;
        hasSent = false;
      } else if (control && (hasSent || control !== first)) {
        event.preventDefault();
        event.stopPropagation();
      }
    };
    const stopWatching = queryClient.getMutationCache().subscribe(({ type }) => (hasSent ||= type === "added"));
    window.addEventListener("click", onClick, true);
    return () => {
      stopWatching();
      window.removeEventListener("click", onClick, true);
    };
  }, []);
}
