import clsx from "clsx";
import type { ReactNode } from "react";

/** A bar of coloured parts, each a share of 1. It only illustrates: the figures stand beside it. */
export function Meter({ parts }: { parts: readonly (readonly [share: number, color: string])[] }): ReactNode {
  return (
    <div aria-hidden className="flex h-2 w-full gap-px overflow-hidden rounded-full bg-raised">
      {parts
        .filter(([share]) => share > 0)
        .map(([share, color]) => (
          <div key={color} className={clsx("min-w-1", color)} style={{ width: `${Math.min(1, share) * 100}%` }} />
        ))}
    </div>
  );
}

export function Legend({ items }: { items: readonly (readonly [text: ReactNode, color: string])[] }): ReactNode {
  return (
    <ul className="flex flex-wrap gap-x-4 gap-y-1 text-xs text-muted">
      {items.map(([text, color]) => (
        <li key={color} className="flex items-center gap-1.5">
          <span className={clsx("size-2 rounded-xs", color)} />
          {text}
        </li>
      ))}
    </ul>
  );
}
