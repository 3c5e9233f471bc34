import type { ReactNode } from "react";
import { listSome } from "@/server/core/base/text";
import type { Plan } from "@/server/core/model/checkpoint";
import { Markdown } from "../ui/markdown";
import { Code } from "../ui/text";

const MOST_FILES = 60;

export function PlanView({ plan: { summary, steps, files } }: { plan: Plan }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <Markdown>{summary}</Markdown>
      {steps.length > 0 && (
        <ol className="flex list-decimal flex-col gap-0.5 pl-6 marker:text-muted">
          {steps.map((step, index) => (
            <li key={index}>
              <Markdown inline>{step}</Markdown>
            </li>
          ))}
        </ol>
      )}
      {files.length > 0 && (
        <p className="text-muted">
          Files: <Code>{listSome(files, MOST_FILES)}</Code>
        </p>
      )}
    </div>
  );
}
