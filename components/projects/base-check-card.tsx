import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import type { BaseCheck } from "@/server/runner/base-checks";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Fold } from "../ui/form";
import { capitalize, duration } from "../ui/format";
import { Card } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Badge } from "../ui/status";
import { Code, Pre, When } from "../ui/text";

const refresh = { onSuccess: () => queryClient.invalidateQueries(api.projects.pathFilter()) };

/** What the project's checks find on its target, before any change. */
export function BaseCheckCard({ project, root = "." }: { project: Project; root?: string }): ReactNode {
  const projectId = project.id;
  const { inTeam, is } = useCaller();
  const query = useQuery({
    ...api.projects.baseCheck.queryOptions({ projectId }),
    refetchInterval: ({ state }) => (state.data?.progress ? 1000 : false),
  });
  const check = useMutation(api.projects.checkBase.mutationOptions(refresh));
  const waive = useMutation(api.projects.update.mutationOptions({ onSuccess: () => check.mutateAsync({ projectId }) }));
  const { progress, latest, needsConsent } = query.data ?? {};
  return (
    <Card
      title={
        <>
          What the checks find on <Code>{project.target}</Code>
        </>
      }
      aside={
        <>
          {latest && !progress && (
            <span>
              {latest.commit && (
                <>
                  <Code>{latest.commit.slice(0, 7)}</Code>,{" "}
                </>
              )}
              <When time={latest.at} />
            </span>
          )}
          {is("member") && query.data && !needsConsent && !progress && (
            <Button small busy={check.isPending} onClick={() => check.mutate({ projectId })}>
              {latest ? "Check again" : "Check now"}
            </Button>
          )}
        </>
      }
    >
      <Loaded query={query}>
        {() => (
          <>
            {needsConsent && (
              <Notice
                tone="hold"
                action={
                  <Button small onClick={() => waive.mutate({ projectId, settings: { sandboxWaived: true } })}>
                    Allow and check
                  </Button>
                }
              >
                {inTeam
                  ? "A worker has no sandbox, so this project’s code would run with that worker’s own rights."
                  : "This machine has no sandbox, so this project’s code would run with your own rights."}
              </Notice>
            )}
            {progress && <Notice tone="busy">{progress}…</Notice>}
            {!progress && latest && <Result project={project} check={latest} />}
            {!progress && latest?.report && root !== "." && (
              <p className="text-muted">
                These are the checks of <Code>{root}</Code>. Any other package is checked with its own commands, once a
                change bears on it.
              </p>
            )}
            {!progress && !latest && <p className="text-muted">Not checked yet. This calls no model.</p>}
          </>
        )}
      </Loaded>
      <Refusal error={check.error ?? waive.error} />
    </Card>
  );
}

function Result({ project, check: { report, installMs, failure } }: { project: Project; check: BaseCheck }): ReactNode {
  const accept = useMutation(api.projects.acceptBase.mutationOptions(refresh));
  const accepted = project.settings.profile.acceptBase === true;
  const toggle = (
    <Button small busy={accept.isPending} onClick={() => accept.mutate({ projectId: project.id, accepted: !accepted })}>
      {accepted ? "Ask me again" : "Go on regardless"}
    </Button>
  );
  if (!report) return <Explained tone="bad" text={failure ?? ""} />;
  const install =
    installMs === null ? [] : [{ name: "install", passed: true, found: "Installed", durationMs: installMs }];
  return (
    <>
      {report.rows.length === 0 && <p className="text-muted">There is nothing to run. Give a command below.</p>}
      <ul className="flex flex-col gap-2 empty:hidden">
        {[...install, ...report.rows].map(({ name, passed, found, durationMs }, index) => (
          <li key={index} className="grid grid-cols-[6.5rem_minmax(0,1fr)_auto] items-start gap-3">
            <span className="flex overflow-hidden">
              <Badge tone={passed ? "good" : "hold"}>
                {passed ? (
                  <Check aria-label="Passes" className="size-3.5" />
                ) : (
                  <X aria-label="Fails" className="size-3.5" />
                )}
                {capitalize(name)}
              </Badge>
            </span>
            <span className="wrap-anywhere">{found}</span>
            <span className="text-muted tabular-nums">{duration(durationMs)}</span>
          </li>
        ))}
      </ul>
      {!report.unfit && report.rows.some(({ passed }) => !passed) && (
        <p className="text-muted">What fails already doesn’t count against a change.</p>
      )}
      {report.scriptFailures.map(({ name, output }) => (
        <Fold key={name} title={`An install script failed: ${name}`}>
          <p className="mb-2 text-muted">Scripts run with no network. This matters only if a check needs its work.</p>
          <Pre label={`Output of ${name}`}>{output}</Pre>
        </Fold>
      ))}
      {report.unfit && <Explained tone="hold" text={report.unfit} />}
      {(report.unfit ?? accepted) && (
        <div className="flex flex-wrap items-center justify-between gap-2">
          <p>
            {accepted
              ? "You chose to let runs go on where the base’s checks prove little."
              : "Until this is fixed, runs stop before any model is called."}
          </p>
          {toggle}
        </div>
      )}
      <Refusal error={accept.error} />
    </>
  );
}

/** A message whose first line is a sentence, and whose others are a command's output. */
function Explained({ tone, text }: { tone: "bad" | "hold"; text: string }): ReactNode {
  const [sentence, ...output] = text.split("\n");
  return (
    <>
      <Notice tone={tone}>{sentence}</Notice>
      {output.length > 0 && <Pre label="Output">{output.join("\n")}</Pre>}
    </>
  );
}
