import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { BaseCheck } from "@/server/runner/base-checks";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Card } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Code, Pre, When } from "../ui/text";
import { CoverageLists } from "./coverage-lists";
import { FailedScript } from "./failed-script";
import { StageList } from "./stage-list";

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
                  <Button
                    small
                    busy={waive.isPending}
                    onClick={() => waive.mutate({ projectId, settings: { sandboxWaived: true } })}
                  >
                    Allow and check
                  </Button>
                }
              >
                {inTeam
                  ? "A worker has no sandbox, so this project’s code would run with that worker’s own rights."
                  : "This machine has no sandbox, so this project’s code would run with your own rights."}
              </Notice>
            )}
            {progress && <StageList ended={progress.ended} progress={progress} />}
            {!progress && latest && <Result project={project} check={latest} />}
            {!progress && latest?.coverage && (
              <CoverageLists project={project} coverage={latest.coverage} checked={latest.commit} />
            )}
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

function Result({ project, check: { report, setUp, failure } }: { project: Project; check: BaseCheck }): ReactNode {
  const accept = useMutation(api.projects.acceptBase.mutationOptions(refresh));
  const accepted = project.settings.profile.acceptBase === true;
  const toggle = (
    <Button small busy={accept.isPending} onClick={() => accept.mutate({ projectId: project.id, accepted: !accepted })}>
      {accepted ? "Ask me again" : "Go on regardless"}
    </Button>
  );
  if (!report)
    return (
      <>
        <StageList ended={setUp} />
        <Explained tone="bad" text={failure ?? ""} />
      </>
    );
  return (
    <>
      {report.rows.length === 0 && <p className="text-muted">There is nothing to run. Give a command below.</p>}
      <StageList ended={[...setUp, ...report.rows]} />
      {!report.unfit && report.rows.some(({ passed }) => !passed) && (
        <p className="text-muted">What fails already doesn’t count against a change.</p>
      )}
      {report.scriptFailures.map((failure) => (
        <FailedScript key={failure.name} project={project} failure={failure} />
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
