import clsx from "clsx";
import { Fragment, useEffect, useState, type ReactNode } from "react";
import { duration, number } from "./format";

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="font-mono text-[0.92em] wrap-anywhere">{children}</code>;
}

/** One of the gate's sentences, which quote code in backticks. Nothing else in it is markup. */
export function Sentence({ children }: { children: string }): ReactNode {
  return children
    .split(/(?<=^|\s)`(.+?)`(?=[.,:;]?(?:\s|$))/)
    .map((part, index) => (index % 2 ? <Code key={index}>{part}</Code> : part));
}

/** A path or a model's name, which wraps after a slash or a colon sooner than within a word. */
export function Breakable({ children }: { children: string }): ReactNode {
  return children.split(/(?<=[/:])/).map((part, index) => (
    <Fragment key={index}>
      {part}
      <wbr />
    </Fragment>
  ));
}

/** Output, prompts and commands, exactly as they are. */
export function Pre({
  label,
  className,
  children,
}: {
  label: string;
  className?: string;
  children: string;
}): ReactNode {
  return (
    <pre
      role="group"
      aria-label={label}
      tabIndex={0}
      className={clsx(
        "max-h-96 overflow-auto rounded-md bg-raised p-3 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap",
        className,
      )}
    >
      {children}
    </pre>
  );
}

export function Block({ title, children }: { title: string; children: string }): ReactNode {
  return (
    <div className="flex flex-col gap-1">
      <h3 className="text-xs font-medium text-muted">{title}</h3>
      <Pre label={title}>{children}</Pre>
    </div>
  );
}

/** What a person wrote. It is never read as markup. */
export function Prose({ children }: { children: string }): ReactNode {
  return <p className="wrap-anywhere whitespace-pre-wrap">{children}</p>;
}

export function LineCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="font-mono text-xs whitespace-nowrap">
      <span className="text-good">+{number(added)}</span> <span className="text-bad">−{number(removed)}</span>
    </span>
  );
}

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Elapsed({ since }: { since: number }): ReactNode {
  return duration(useNow(1000) - since).replace(/\.\d/, "");
}

const DAY_MS = 86_400_000;

export function When({ time }: { time: number }): ReactNode {
  const age = useNow(30_000) - time;
  const date = new Date(time);
  const recent = age < 60_000 ? "just now" : `${duration(age).replace(/(?<=[a-z]) .*/, "")} ago`;
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()} className="whitespace-nowrap">
      {age < DAY_MS ? recent : date.toLocaleDateString(undefined, { dateStyle: "medium" })}
    </time>
  );
}
