import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import type { ScriptFailure } from "@/server/workspace/scripts/results";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Fold } from "../ui/form";
import { Refusal } from "../ui/states";
import { Pre, Sentence } from "../ui/text";
import { useProjectChange } from "./save-project";

/** An install script that failed, with its cause, and a way to admit each host that it was refused. */
export function FailedScript({
  project,
  failure: { name, output, cause, refused = [] },
}: {
  project: Project;
  failure: ScriptFailure;
}): ReactNode {
  const { is } = useCaller();
  const update = useProjectChange(project, "check");
  const { profile } = project.settings;
  const admit = (host: string): void => {
    const downloadHosts = [...new Set([...(profile.downloadHosts ?? []), host])];
    update.mutate({ settings: { profile: { ...profile, downloadHosts } } });
  };
  return (
    <div className="flex flex-col gap-1.5 wrap-anywhere">
      <h3 className="font-medium">An install script failed: {name}</h3>
      <p className="text-muted">{cause && <Sentence>{cause}</Sentence>} This matters only if a check needs its work.</p>
      {is("admin") && (
        <div className="flex flex-wrap gap-2 empty:hidden">
          {refused.map((host) => (
            <Button small key={host} busy={update.isPending} onClick={() => admit(host)}>
              Allow {host}
            </Button>
          ))}
        </div>
      )}
      <Refusal error={update.error} />
      <Fold title="Its output">
        <Pre label={`Output of ${name}`}>{output}</Pre>
      </Fold>
    </div>
  );
}
