import { Check, Clock, LoaderCircle, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Stage } from "@/server/core/model/stages";
import type { BaseCheckProgress } from "@/server/runner/base-checks";
import { WaitingFor } from "../run/behind";
import { capitalize, duration } from "../ui/format";
import { Badge } from "../ui/status";
import { Elapsed, Sentence } from "../ui/text";

/** The stages of setting a project up and checking it, each with its time. */
export function StageList({ ended, progress }: { ended: readonly Stage[]; progress?: BaseCheckProgress }): ReactNode {
  return (
    <ul aria-label="Stages" className="flex flex-col gap-2 empty:hidden">
      {ended.map(({ name, passed, found, durationMs }, index) => (
        <Row key={index} time={duration(durationMs)} text={found}>
          <Badge tone={passed ? "good" : "hold"}>
            {passed ? (
              <Check aria-label="Passes" className="size-3.5" />
            ) : (
              <X aria-label="Fails" className="size-3.5" />
            )}
            {capitalize(name)}
          </Badge>
        </Row>
      ))}
      {progress && (
        <Row
          time={progress.running && <Elapsed since={progress.running.since} />}
          text={progress.wait ? <WaitingFor {...progress.wait} /> : `${progress.text}…`}
        >
          {(progress.wait ?? progress.isQueued) ? (
            <Badge>
              <Clock className="size-3.5" />
              Waiting
            </Badge>
          ) : (
            <Badge tone="busy">
              <LoaderCircle aria-label="Under way" className="size-3.5 motion-safe:animate-spin" />
              {capitalize(progress.running?.name ?? "working")}
            </Badge>
          )}
        </Row>
      )}
    </ul>
  );
}

function Row({ children, text, time }: { children: ReactNode; text: ReactNode; time: ReactNode }): ReactNode {
  return (
    <li className="grid grid-cols-[6.5rem_minmax(0,1fr)_auto] items-start gap-3">
      <span className="flex overflow-hidden">{children}</span>
      <span className="wrap-anywhere">{typeof text === "string" ? <Sentence>{text}</Sentence> : text}</span>
      <span className="text-muted tabular-nums">{time}</span>
    </li>
  );
}
