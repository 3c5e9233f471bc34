import clsx from "clsx";
import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import type { Mark, PageSide, Picture, Screen } from "@/server/core/model/pictures";
import { isMissing } from "@/server/core/views/pictures";
import { Checkbox, Segments } from "../ui/form";
import { Code } from "../ui/text";

const SCREEN_NAMES = [
  ["laptop", "Laptop"],
  ["phone", "Phone"],
] as const;
/** Around a mark, in the picture's pixels, so that its frame covers nothing of what has changed. */
const MARGIN = 6;

interface Props {
  route: string;
  before: PageSide | null;
  after: PageSide;
  /** The one screen on which they differ, if so. */
  only: Screen | null;
  isComing: boolean;
}

/** Both sides scroll together, and begin at their first difference. */
export function SideBySide({ route, before, after, only, isComing }: Props): ReactNode {
  const [chosen, setChosen] = useState<Screen | null>(null);
  const [isMarked, setMarked] = useState(true);
  const screen = chosen ?? only ?? (matchMedia("(width < 40rem)").matches ? "phone" : "laptop");
  const sides = [
    ["Before", before],
    ["After", after],
  ] as const;
  const marks = sides.flatMap(([, side]) => side?.pictures[screen]?.marks ?? []);
  const hasMarks = marks.length > 0;

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!pane.current || !hasMarks) return;
    const tops = [...pane.current.querySelectorAll<HTMLElement>("[data-mark]")].map(({ offsetTop }) => offsetTop);
    if (tops.length > 0) pane.current.scrollTop = Math.min(...tops) - pane.current.clientHeight / 3;
  }, [screen, hasMarks]);

  const columns = clsx("grid grid-cols-2 gap-2 px-2 sm:gap-3", screen === "phone" && "mx-auto max-w-[50.5rem]");
  return (
    <div className="mt-2 flex flex-col gap-2">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1">
        <Segments label="Screen" value={screen} choices={SCREEN_NAMES} onChange={setChosen} />
        {hasMarks && <Checkbox label="Mark differences" checked={isMarked} onChange={setMarked} />}
        {marks.some(({ isUnsteady }) => isUnsteady) && (
          <span className="text-xs text-muted">What has a dashed frame differs from one load to the next.</span>
        )}
      </div>
      <div
        ref={pane}
        role="group"
        aria-label={`Pictures of ${route}`}
        tabIndex={0}
        className="max-h-[min(40rem,70dvh)] overflow-y-auto rounded-md bg-raised pb-2"
      >
        <div className="sticky top-0 z-1 bg-raised py-1.5 text-xs">
          <div className={columns}>
            {sides.map(([title, side]) => (
              <p key={title} className="min-w-0">
                <span className="font-semibold">{title}</span> {side && <Address route={route} side={side} />}
              </p>
            ))}
          </div>
        </div>
        <div className={columns}>
          {sides.map(([title, side]) => {
            const picture = side && !isMissing(side) && side.pictures[screen];
            if (picture)
              return <Shot key={title} name={`${title}: ${route} on a ${screen}`} {...{ picture, isMarked }} />;
            const absence = side
              ? (side.failure ?? (isMissing(side) ? "There is no such page." : "It shows nothing."))
              : isComing
                ? "Coming…"
                : "Not taken.";
            return (
              <p
                key={title}
                className="h-fit rounded border border-dashed p-3 wrap-anywhere whitespace-pre-wrap text-muted"
              >
                {absence}
              </p>
            );
          })}
        </div>
      </div>
    </div>
  );
}

/** Only what the route alone doesn't tell. */
function Address({ route, side: { path, sentTo, status } }: { route: string; side: PageSide }): ReactNode {
  const parts = [path !== route && path, sentTo && `→ ${sentTo}`, (status ?? 0) >= 400 && `answers ${status}`];
  return (
    <span className="text-muted">
      <Code>{parts.filter(Boolean).join(" ")}</Code>
    </span>
  );
}

/** It opens whole in a tab of its own. */
function Shot({ name, picture, isMarked }: { name: string; picture: Picture; isMarked: boolean }): ReactNode {
  const { blob, width, height, marks, isCut } = picture;
  const placeOf = (mark: Mark): Record<string, string> => {
    const percent = (pixels: number, whole: number): string => `${(100 * Math.max(0, pixels)) / whole}%`;
    return {
      left: percent(mark.x - MARGIN, width),
      right: percent(width - mark.x - mark.width - MARGIN, width),
      top: percent(mark.y - MARGIN, height),
      bottom: percent(height - mark.y - mark.height - MARGIN, height),
    };
  };
  return (
    <div className="min-w-0">
      <a
        href={`/api/images/${blob}`}
        target="_blank"
        className="relative block overflow-hidden rounded shadow-xs ring ring-line"
      >
        <img src={`/api/images/${blob}`} alt={name} width={width} height={height} className="h-auto w-full" />
        {isMarked &&
          marks.map((mark, index) => (
            <span
              key={index}
              data-mark={mark.isUnsteady ? undefined : true}
              style={placeOf(mark)}
              // These colours are for the app's page, which doesn't follow the dashboard's theme.
              className={clsx(
                "absolute rounded-xs border-2",
                mark.isUnsteady ? "border-dashed border-[#8b8f99]" : "border-[#e6007e] bg-[#e6007e]/8",
              )}
            />
          ))}
      </a>
      {isCut && <p className="mt-1 text-xs text-muted">The page goes on. The rest was not compared.</p>}
    </div>
  );
}
