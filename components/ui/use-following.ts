import { useCallback, type RefCallback } from "react";

const NEAR_THE_END_PX = 40;

/** A ref for a box that scrolls. It follows its one child's growth until the reader scrolls up, and again from the end. */
export function useFollowing(): RefCallback<HTMLElement> {
  return useCallback((box: HTMLElement) => {
    let follows = true;
    let lastTop = 0;
    const onScroll = (): void => {
      const { scrollHeight, scrollTop, clientHeight } = box;
      follows = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX || (follows && scrollTop >= lastTop);
      lastTop = scrollTop;
    };
    const observer = new ResizeObserver(() => follows && box.scrollTo({ top: box.scrollHeight }));
    for (const element of [box, ...box.children]) observer.observe(element);
    box.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", onScroll);
    };
  }, []);
}
