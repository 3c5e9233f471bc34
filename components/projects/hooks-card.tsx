import type { ReactNode } from "react";
import { HOOK_CHECK, type SkippedHook } from "@/server/core/model/hooks";
import type { Project } from "@/server/store/projects";
import { Button } from "../ui/button";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";
import { Badge } from "../ui/status";
import { Code, Pre } from "../ui/text";
import { useProjectChange } from "./save-project";

/** `hasCheck`: the project has a check named after the hook, from Settings or holdpoint.json. */
export function HooksCard({
  project,
  hooks,
  hasCheck,
}: {
  project: Project;
  hooks: readonly SkippedHook[];
  hasCheck: boolean;
}): ReactNode {
  const { settings } = project;
  const update = useProjectChange(project, "check");
  const save = (command: string): void => {
    const checks = { ...settings.profile.checks, [HOOK_CHECK]: command };
    update.mutate({ settings: { profile: { ...settings.profile, checks } } });
  };

  if (hooks.length === 0) return null;
  return (
    <Card title="Git hooks">
      <p className="text-muted">
        This repository has hooks. They are skipped when a change lands, since they would run outside the sandbox.
      </p>
      <ul className="flex flex-col gap-3">
        {hooks.map(({ name, source, offer }) => {
          const command = offer && "command" in offer ? offer.command : null;
          const isCheck = hasCheck && command === settings.profile.checks?.[HOOK_CHECK];
          return (
            <li key={`${name} ${source}`} className="flex flex-col gap-2">
              <div className="flex flex-wrap items-center gap-2">
                <Badge tone={isCheck ? "good" : "hold"}>{isCheck ? "Runs as a check" : "Skipped"}</Badge>
                <p className="min-w-0 flex-1 basis-48">
                  <span className="font-medium">{name}</span> in <Code>{source}</Code>
                </p>
                {command && !isCheck && (
                  <Button small busy={update.isPending} onClick={() => save(command)}>
                    {hasCheck ? `Replace the ${HOOK_CHECK} check with it` : "Run it as a check"}
                  </Button>
                )}
              </div>
              {command && !isCheck && (
                <>
                  <Pre label={`The check for ${source}`}>{command}</Pre>
                  <p className="text-muted">
                    The check runs in the sandbox, with the change staged. It fails if it rewrites a file.
                  </p>
                </>
              )}
              {offer && "obstacle" in offer && <p className="text-muted">{offer.obstacle}</p>}
            </li>
          );
        })}
      </ul>
      <Refusal error={update.error} />
    </Card>
  );
}
