import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { FormDraft } from "../data/use-form-draft";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { Input } from "../ui/form";
import { onDemand } from "../ui/on-demand";

const IssuePicker = onDemand("issue-picker", async () => (await import("./issue-picker")).IssuePicker);
const IssuePreview = onDemand("issue-preview", async () => (await import("./issue-preview")).IssuePreview);

export const issueField = (projectId: string): string => `issue:${projectId}`;
/** The ids of the ticked comments, with spaces between. They belong to one issue. */
export const commentsField = (projectId: string, link: string): string => `comments:${projectId}:${link}`;

export const isIssueLink = (text: string): boolean => /^https?:\/\/\S+\/(issues|work_items)\/\d+\S*$/.test(text.trim());

export function chosenIssue({ texts }: FormDraft, projectId: string): { link: string; comments: string[] } | undefined {
  const link = texts[issueField(projectId)]?.trim();
  return link ? { link, comments: texts[commentsField(projectId, link)]?.match(/\S+/g) ?? [] } : undefined;
}

/** A project that is on no forge has no use for it. */
export function IssueField({ projectId, draft }: { projectId: string; draft: FormDraft }): ReactNode {
  const { data: isOnForge } = useQuery(api.forge.isKnown.queryOptions({ projectId }));
  const [isPicking, setPicking] = useState(false);
  const name = issueField(projectId);
  const chosen = chosenIssue(draft, projectId);
  const choose = (link: string): void => {
    draft.set(name, link);
    setPicking(false);
  };
  if (!isOnForge && !chosen) return null;
  return (
    <div className="flex flex-col gap-2">
      <div className="flex items-start gap-2">
        <Input name={name} about="issue" label="Issue" placeholder="Its link or number, if any" className="flex-1" />
        {chosen ? (
          <Button className="mt-6.5" onClick={() => choose("")}>
            Clear
          </Button>
        ) : (
          <Button className="mt-6.5" aria-expanded={isPicking} onClick={() => setPicking(!isPicking)}>
            Pick one
          </Button>
        )}
      </div>
      {chosen ? (
        <IssuePreview
          projectId={projectId}
          {...chosen}
          onTick={(ids) => draft.set(commentsField(projectId, chosen.link), ids.join(" "))}
        />
      ) : (
        isPicking && <IssuePicker projectId={projectId} onPick={(number) => choose(`#${number}`)} />
      )}
    </div>
  );
}
