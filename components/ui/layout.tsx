import clsx from "clsx";
import { useId, type ReactNode } from "react";
import { PageTitle } from "../shell/page-title";

export function Page({
  title,
  lead,
  actions,
  narrow,
  children,
}: {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  narrow?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={clsx("mx-auto flex flex-col gap-6", narrow && "max-w-3xl")}>
      <PageTitle text={title} />
      <div className="flex flex-wrap items-center justify-between gap-3">
        <div className="min-w-0">
          <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
          {lead && <p className="mt-1 text-muted">{lead}</p>}
        </div>
        {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

/** `flush` leaves the padding to rows that run from edge to edge. */
export function Card({
  title,
  aside,
  flush,
  id,
  className,
  children,
}: {
  title?: ReactNode;
  aside?: ReactNode;
  flush?: boolean;
  id?: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const heading = useId();
  return (
    <section
      id={id}
      aria-labelledby={title ? heading : undefined}
      className={clsx("min-w-0 rounded-lg border bg-surface", className)}
    >
      {title && (
        <div className="flex min-h-11 flex-wrap items-center justify-between gap-x-3 gap-y-1 border-b px-4 py-1.5">
          <h2 id={heading} className="min-w-0 flex-1 basis-28 font-semibold">
            {title}
          </h2>
          {aside && <div className="flex flex-wrap items-center gap-3 text-muted">{aside}</div>}
        </div>
      )}
      <div className={flush ? undefined : "flex flex-col gap-4 p-4"}>{children}</div>
    </section>
  );
}

/** Terms and their values, side by side. */
export function Facts({ rows }: { rows: readonly (readonly [string, ReactNode])[] }): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-6 gap-y-1.5">
      {rows.map(([term, value]) => (
        <div key={term} className="contents">
          <dt className="text-muted">{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** The first column is text, and the others are figures. */
export function Table({
  label,
  columns,
  rows,
}: {
  label: string;
  columns: readonly ReactNode[];
  rows: readonly (readonly ReactNode[])[];
}): ReactNode {
  const cell =
    "py-1.5 pl-4 text-right whitespace-nowrap first:min-w-24 first:pl-0 first:text-left first:whitespace-normal";
  return (
    <div role="group" aria-label={label} tabIndex={0} className="relative overflow-x-auto">
      <table className="w-full tabular-nums">
        <thead>
          <tr className="text-xs text-muted">
            {columns.map((column, index) => (
              <th key={index} scope="col" className={clsx(cell, "font-medium")}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index} className="border-t">
              {row.map((value, column) => (
                <td key={column} className={cell}>
                  {value}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
