import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import { use, useLayoutEffect, useState, type ReactNode } from "react";
import { explain } from "../data/api";
import { Button } from "./button";
import { FormContext } from "./form-context";
import { SOFT, type Tone } from "./status";

const ICONS = { good: CircleCheck, bad: CircleAlert, hold: TriangleAlert, busy: Info, neutral: Info };

export function Notice({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex flex-wrap items-start gap-2 rounded-md px-3 py-2", SOFT[tone])}
    >
      <Icon className="mt-0.5" />
      <div className="min-w-0 flex-1 basis-48 whitespace-pre-wrap">{children}</div>
      {action && <div className="-my-1">{action}</div>}
    </div>
  );
}

/** Why a command was refused, if it was. In a `Form`, what is about one of its fields is said at that field. */
export function Refusal({ error }: { error: { message: string } | null }): ReactNode {
  const { place, placed } = use(FormContext);
  useLayoutEffect(() => (error ? place?.(error) : undefined), [error, place]);
  if (!error) return null;
  const text = placed?.error === error ? placed.elsewhere.map(({ message }) => message).join("\n") : explain(error);
  return text && <Notice tone="bad">{text}</Notice>;
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col items-center gap-1 px-4 py-8 text-center">
      <p className="font-medium">{title}</p>
      {children && <div className="max-w-md text-muted">{children}</div>}
    </div>
  );
}

/** A query's data, or its loading or error state. Data that has once arrived stays through a later error. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: { data: Data | undefined; error: { message: string } | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (query.error) {
    const retry = (
      <Button small onClick={() => void query.refetch()}>
        Try again
      </Button>
    );
    return (
      <div className="p-2">
        <Notice tone="bad" action={retry}>
          {explain(query.error)}
        </Notice>
      </div>
    );
  }
  return (
    <div role="status" aria-label="Loading" className="flex flex-col gap-3 p-4 motion-safe:animate-pulse">
      {["w-2/5", "w-4/5", "w-3/5"].map((width) => (
        <div key={width} className={clsx("h-3.5 rounded bg-line", width)} />
      ))}
    </div>
  );
}

/** The start of a list that may be very long, and a button for more. */
export function Paged<Item>({
  items,
  size = 20,
  least = 0,
  children,
}: {
  items: readonly Item[];
  size?: number;
  /** It goes on at least to this many, and stays so. */
  least?: number;
  children: (shown: Item[]) => ReactNode;
}): ReactNode {
  const [limit, setLimit] = useState(size);
  if (least > limit) setLimit(least);
  const left = items.length - limit;
  return (
    <>
      {children(items.slice(0, limit))}
      {left > 0 && (
        <Button small look="quiet" className="my-1 self-start" onClick={() => setLimit(limit + Math.max(size, limit))}>
          Show more ({left.toLocaleString("en-US")} left)
        </Button>
      )}
    </>
  );
}
