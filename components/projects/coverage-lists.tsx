import type { ReactNode } from "react";
import type { Coverage } from "@/server/core/model/coverage";
import type { Project } from "@/server/store/projects";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Refusal } from "../ui/states";
import { Code, Sentence } from "../ui/text";
import { useProjectChange } from "./save-project";

/** What a pass will vouch for, what it won't, and how to close each gap. `checked` is the commit last checked. */
export function CoverageLists({
  project,
  coverage: { commit, covered, gaps },
  checked,
}: {
  project: Project;
  coverage: Coverage;
  checked: string | null;
}): ReactNode {
  const { is } = useCaller();
  const update = useProjectChange(project, "check");
  const { profile } = project.settings;
  const copyIn = (paths: readonly string[]): void => {
    const copy = [...new Set([...(profile.copy ?? []), ...paths])];
    update.mutate({ settings: { profile: { ...profile, copy } } });
  };
  return (
    <>
      {covered.length > 0 && (
        <Section title="Covered">
          {covered.map((line) => (
            <li key={line}>
              <Sentence>{line}</Sentence>
            </li>
          ))}
        </Section>
      )}
      {gaps.length > 0 && (
        <Section title="Not covered">
          {gaps.map(({ what, action, copy }) => (
            <li key={what + action}>
              <p>
                <Sentence>{what}</Sentence>
              </p>
              <p className="text-muted">
                <Sentence>{action}</Sentence>
              </p>
              {copy && is("admin") && (
                <Button small className="mt-1.5" busy={update.isPending} onClick={() => copyIn(copy)}>
                  {copy.length === 1 ? "Copy it in" : "Copy them in"}
                </Button>
              )}
            </li>
          ))}
        </Section>
      )}
      {commit !== checked && covered.length + gaps.length > 0 && (
        <p className="text-muted">
          What is covered was worked out at <Code>{commit.slice(0, 7)}</Code>. Check again to renew it.
        </p>
      )}
      <Refusal error={update.error} />
    </>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-1.5">
      <h3 className="font-medium">{title}</h3>
      <ul aria-label={title} className="flex list-disc flex-col gap-1.5 pl-5 wrap-anywhere">
        {children}
      </ul>
    </div>
  );
}
