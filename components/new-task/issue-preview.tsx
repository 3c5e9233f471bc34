import { useQuery } from "@tanstack/react-query";
import { use, useEffect, useState, type ReactNode } from "react";
import { api, explain } from "../data/api";
import { Checkbox } from "../ui/form";
import { FormContext } from "../ui/form-context";
import { Link } from "../ui/link";
import { Notice, Paged } from "../ui/states";
import { Pre } from "../ui/text";

const TYPING_PAUSE_MS = 400;

interface Props {
  projectId: string;
  link: string;
  /** The ids of those that are ticked. */
  comments: string[];
  onTick: (ids: string[]) => void;
}

/** What the agent would read. It is all a stranger's text, so none of it is read as markup. */
export function IssuePreview({ projectId, link, comments: ticked, onTick }: Props): ReactNode {
  const [settled, setSettled] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(link), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [link]);
  // What a person has read and ticked must not change as they come back from another tab.
  const options = { enabled: settled === link, refetchOnWindowFocus: false, gcTime: 0 };
  const { data: issue, error } = useQuery(api.forge.issue.queryOptions({ projectId, link }, options));
  const refusals = [...(use(FormContext).placed?.atFields.values() ?? [])];

  if (error && !issue) return !refusals.includes(error.message) && <Notice tone="bad">{explain(error)}</Notice>;
  if (!issue) return <p className="text-muted">Reading the issue…</p>;
  const { number, title, author, url, body, isOpen, comments, runId } = issue;
  return (
    <section aria-label={`Issue #${number}`} className="flex flex-col gap-3 rounded-md border p-3">
      <p className="wrap-anywhere">
        <a href={url} target="_blank" rel="noreferrer" className="link font-medium">
          {title}
        </a>{" "}
        <span className="text-muted">
          #{number} by {author}
        </span>
      </p>
      {!isOpen && <Notice tone="hold">It is closed. To work on it anyway, say in the goal what is left to do.</Notice>}
      {runId && (
        <Notice tone="hold">
          It has{" "}
          <Link href={`/runs/${runId}`} className="link">
            a run
          </Link>{" "}
          already.
        </Notice>
      )}
      {body.trim() && (
        <Pre label="Its text" className="max-h-48!">
          {body}
        </Pre>
      )}
      <Paged items={comments} size={10}>
        {(shown) =>
          shown.map(({ id, author: name, mayWrite, text }) => (
            <div key={id} className="flex flex-col gap-1.5">
              <Checkbox
                label={`Pass on the comment by ${name}, who has ${mayWrite ? "" : "no "}write access`}
                checked={mayWrite || ticked.includes(id)}
                disabled={mayWrite}
                onChange={(isOn) => onTick(isOn ? [...ticked, id] : ticked.filter((other) => other !== id))}
              />
              <Pre label={`The comment by ${name}`} className="ml-6 max-h-32!">
                {text}
              </Pre>
            </div>
          ))
        }
      </Paged>
      <p className="text-xs text-muted">
        The agent gets this as quoted material, with the images that the forge keeps for it. The goal may stay empty.
      </p>
    </section>
  );
}
