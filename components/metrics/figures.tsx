import type { ReactNode } from "react";
import type { Ranked } from "@/server/core/views/metrics";
import { number } from "../ui/format";
import { Card } from "../ui/layout";
import { Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { Definition } from "../ui/definition";
import { Paged } from "../ui/states";

export const NO_DATA = "no data";

const MOST_RANKED = 8;

export function Figure({
  name,
  definition,
  value,
  detail,
  href,
  children,
}: {
  name: string;
  definition: string;
  value: string | null;
  detail: string;
  href: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div role="group" aria-label={name} className="rounded-lg border bg-surface px-4 pt-2.5 pb-3">
      <div className="flex items-start justify-between gap-1 text-muted">
        <span className="pt-0.5">{name}</span>
        <Definition term={name}>{definition}</Definition>
      </div>
      {value === null ? (
        <p className="py-1 text-base text-muted">{NO_DATA}</p>
      ) : (
        <Link href={href} className="group block">
          <span className="block text-2xl font-semibold tracking-tight tabular-nums group-hover:underline">
            {value}
          </span>
          <span className="text-xs text-muted">{detail}</span>
        </Link>
      )}
      {children}
    </div>
  );
}

export function ChartCard({
  title,
  definition,
  children,
}: {
  title: string;
  definition: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Card title={title} aside={<Definition term={title}>{definition}</Definition>}>
      {children || <p className="py-3 text-center text-muted">{NO_DATA}</p>}
    </Card>
  );
}

/** Counts of runs, largest first, each a link to its runs. */
export function Ranking({
  items,
  label,
  href,
  ...card
}: {
  title: string;
  definition: string;
  items: readonly Ranked[];
  label: (name: string) => ReactNode;
  href: (name: string) => string;
}): ReactNode {
  const most = items[0]?.runs ?? 0;
  return (
    <ChartCard {...card}>
      {most > 0 && (
        <Paged items={items} size={MOST_RANKED}>
          {(shown) => (
            <ul className="-m-2">
              {shown.map(({ name, runs }) => (
                <li key={name}>
                  <Link
                    href={href(name)}
                    className="grid grid-cols-[minmax(0,5fr)_minmax(0,4fr)_2.5rem] items-center gap-3 rounded-md px-2 py-1.5 hover:bg-page"
                  >
                    <span className="wrap-anywhere">{label(name)}</span>
                    <Meter parts={[[runs / most, "bg-edge"]]} />
                    <span className="text-right tabular-nums">{number(runs)}</span>
                  </Link>
                </li>
              ))}
            </ul>
          )}
        </Paged>
      )}
    </ChartCard>
  );
}
