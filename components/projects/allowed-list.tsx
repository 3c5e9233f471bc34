import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { Code } from "../ui/text";

/** What a person has said "always" to at a checkpoint. */
export function AllowedList({
  title,
  allowed,
  onChange,
}: {
  title: string;
  allowed: readonly string[];
  onChange: (allowed: string[]) => void;
}): ReactNode {
  return (
    <div className="flex flex-col gap-1.5">
      <h3 className="font-medium">{title}</h3>
      {allowed.length === 0 && <p className="text-muted">None. You can allow one when a run asks about it.</p>}
      {allowed.map((entry) => (
        <div key={entry} className="flex items-center justify-between gap-3">
          <Code>{entry}</Code>
          <Button
            small
            aria-label={`Revoke ${entry}`}
            onClick={() => onChange(allowed.filter((other) => other !== entry))}
          >
            Revoke
          </Button>
        </div>
      ))}
    </div>
  );
}
