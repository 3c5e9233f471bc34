import { ChevronRight } from "lucide-react";
import { Collapsible } from "radix-ui";
import { useState, type ReactNode } from "react";
import { count, firstLine } from "@/server/core/base/text";
import type { Screen } from "@/server/core/model/pictures";
import { isCut, type PageOutcome, type PageView } from "@/server/core/views/pictures";
import { Fold } from "../ui/form";
import { Badge, type Tone } from "../ui/status";
import { Code, Pre } from "../ui/text";
import { SideBySide } from "./side-by-side";

const OUTCOMES: Record<Exclude<PageOutcome, "waiting">, [string, Tone]> = {
  changed: ["Looks different", "busy"],
  same: ["No difference", "neutral"],
  unsteady: ["Differs only where it changes by itself", "neutral"],
  elsewhere: ["Leads to another page", "hold"],
  new: ["New page", "busy"],
  gone: ["Gone", "hold"],
  nowhere: ["Not found", "hold"],
  broken: ["Fails to load", "bad"],
  broken_on_both: ["Fails to load, as on the base", "hold"],
  uncompared: ["Nothing to compare with", "hold"],
};

function differsOn({ before, after }: PageView, screen: Screen): boolean {
  return [before, after].some((side) => side?.pictures[screen]?.marks.some(({ isUnsteady }) => !isUnsteady));
}

/** One page: what became of it and its new errors, and beneath them its pictures. */
export function PageRow({
  page,
  isComing,
  isFirst,
}: {
  page: PageView;
  isComing: boolean;
  isFirst: boolean;
}): ReactNode {
  const [isOpen, setOpen] = useState<boolean | null>(null);
  const { route, outcome, problems, before, after } = page;
  const [word, tone]: [string, Tone] =
    outcome === "waiting"
      ? [isComing ? "Waiting" : after ? "Not compared" : "Not taken", "neutral"]
      : OUTCOMES[outcome];
  const [onLaptop, onPhone] = [differsOn(page, "laptop"), differsOn(page, "phone")];
  const only = onLaptop === onPhone ? null : onLaptop ? "laptop" : "phone";
  // Without the base's page, nothing says that these are new.
  const kind = outcome === "uncompared" ? "error" : "new error";
  return (
    <Collapsible.Root role="group" aria-label={route} open={isOpen ?? isFirst} onOpenChange={setOpen}>
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Collapsible.Trigger disabled={!after} className="group flex min-h-6 min-w-0 items-center gap-1 text-left">
          <ChevronRight className="text-muted transition-transform group-enabled:group-data-[state=open]:rotate-90 group-disabled:opacity-30" />
          <Code>{route}</Code>
        </Collapsible.Trigger>
        <Badge tone={tone}>
          {word}
          {only && `, on a ${only} only`}
          {outcome === "same" && isCut(page) && " in its top part"}
        </Badge>
        {problems.length > 0 && <Badge tone="bad">{count(problems.length, kind)}</Badge>}
        <span className="ml-auto min-w-0 text-xs text-muted">
          {page.namedBy ? (
            `Named by ${page.namedBy === "agent" ? "the agent" : "a reviewer"}`
          ) : (
            <Code>{page.file}</Code>
          )}
        </span>
      </div>
      {problems.length > 0 && (
        <ul aria-label="Errors" className="mt-1.5 flex flex-col gap-1 pl-5">
          {problems.map(({ kind, text }) => (
            <li key={text} className="flex gap-2 text-xs leading-5">
              <span className="w-14 shrink-0 text-muted">{kind === "console" ? "Console" : "Request"}</span>
              <span className="min-w-0 font-mono wrap-anywhere text-bad">{firstLine(text, 240)}</span>
            </li>
          ))}
        </ul>
      )}
      <Collapsible.Content>
        {problems.some(({ text }) => text !== firstLine(text, 240)) && (
          <div className="mt-1.5 pl-5">
            <Fold title="The errors in full">
              <Pre label="Errors in full">{problems.map(({ text }) => text).join("\n\n")}</Pre>
            </Fold>
          </div>
        )}
        {after && <SideBySide route={route} before={before ?? null} after={after} only={only} isComing={isComing} />}
      </Collapsible.Content>
    </Collapsible.Root>
  );
}
