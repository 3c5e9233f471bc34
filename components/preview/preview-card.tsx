import { useMutation, useQuery } from "@tanstack/react-query";
import { ExternalLink, LoaderCircle } from "lucide-react";
import { useState, type ReactNode } from "react";
import { OPEN_PREVIEW_PATH, PREVIEW_IDLE_MINUTES, type PreviewStatus } from "@/server/core/model/preview";
import { api, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { Button, buttonClass } from "../ui/button";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { Code, Pre } from "../ui/text";
import { PreviewLog } from "./preview-log";

/** A preview starts and stops without any event of its run, so the page has to ask. */
const ASK_EVERY_MS = { starting: 500, otherwise: 5000 };

/** For a change that waits for its review. A project with no web application has no such card. */
export function PreviewCard({ runId }: { runId: string }): ReactNode {
  const { data: offer, error } = useQuery(api.previews.offer.queryOptions({ runId }, { gcTime: 0 }));
  if (!offer) return <Refusal error={error} />;
  return (
    <Card title="Preview">
      {offer.obstacle ? (
        <p className="text-muted wrap-anywhere">{offer.obstacle}</p>
      ) : (
        <Controls runId={runId} command={offer.command} />
      )}
    </Card>
  );
}

function Controls({ runId, command }: { runId: string; command: string }): ReactNode {
  const { data: status, error } = useQuery(
    api.previews.status.queryOptions(
      { runId },
      {
        gcTime: 0,
        refetchInterval: ({ state }) => ASK_EVERY_MS[state.data?.state === "starting" ? "starting" : "otherwise"],
      },
    ),
  );
  const onSuccess = async (next: PreviewStatus): Promise<void> => {
    const queryKey = api.previews.status.queryKey({ runId });
    await queryClient.cancelQueries({ queryKey });
    queryClient.setQueryData(queryKey, next);
  };
  const start = useMutation(api.previews.start.mutationOptions({ onSuccess }));
  const stop = useMutation(api.previews.stop.mutationOptions({ onSuccess }));
  const [showsLog, setShowsLog] = useState(false);
  const mayStart = useCaller().is("member");
  if (!status) return error ? <Refusal error={error} /> : <p className="text-muted">Asking whether it runs…</p>;

  const isOn = status.state === "starting" || status.state === "running";
  const toggle = isOn ? stop : start;
  const [cause, ...logEnd] = status.state === "failed" ? status.problem.split("\n") : [];
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-3">
        <p role="status" className="min-w-0 flex-1 basis-64 text-muted">
          <Standing status={status} command={command} />
          {!mayStart && !isOn && " Starting it takes the role member."}
        </p>
        <div className="flex flex-wrap gap-2">
          {(status.state !== "off" || status.hasLog) && <Button onClick={() => setShowsLog(true)}>Log</Button>}
          {mayStart && (
            <Button busy={toggle.isPending} onClick={() => toggle.mutate({ runId })}>
              {isOn ? "Stop the preview" : "Start the preview"}
            </Button>
          )}
          {status.state === "running" && (
            <a
              href={OPEN_PREVIEW_PATH + runId}
              target="_blank"
              rel="noopener noreferrer"
              className={buttonClass({ look: "primary" })}
            >
              Open the preview
              <ExternalLink />
            </a>
          )}
        </div>
      </div>
      {status.state === "running" && status.warnings.length > 0 && (
        <Notice tone="hold">{status.warnings.join(" ")} The log says more.</Notice>
      )}
      {cause && <Notice tone="bad">{cause}</Notice>}
      {logEnd.length > 0 && <Pre label="The end of the log">{logEnd.join("\n")}</Pre>}
      <Refusal error={toggle.error ?? error} />
      {showsLog && <PreviewLog runId={runId} onClose={() => setShowsLog(false)} />}
    </>
  );
}

function Standing({ status, command }: { status: PreviewStatus; command: string }): ReactNode {
  switch (status.state) {
    case "starting":
      return (
        <>
          <LoaderCircle className="mr-1.5 inline motion-safe:animate-spin" />
          {status.progress}…
        </>
      );
    case "running":
      return `It is running, and stops after ${PREVIEW_IDLE_MINUTES} minutes without a request. Its pages are unreviewed code: type no real password there.`;
    case "failed":
      return (
        <>
          It is not running, which blocks nothing. Its command is <Code>{command}</Code>, and can be changed on the
          project’s page.
        </>
      );
    case "off":
      return status.why ?? "Try the application with exactly this change. What you enter there is thrown away.";
  }
}
