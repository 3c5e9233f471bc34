import { useState, type ReactNode } from "react";
import type { TypeCheck } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { withParams } from "../data/use-address";
import { SourceLine } from "../review/faults";
import { number } from "../ui/format";
import { Link } from "../ui/link";
import { LineCounts, Sentence } from "../ui/text";
import { FileTotals } from "./run-figures";

// The type errors and the files, small enough to be in view together on a laptop.

const FIRST_FILES = 4;

function SmallCard({ title, aside, children }: { title: string; aside: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-1.5 rounded-lg border bg-surface px-4 py-2.5">
      <div className="flex items-baseline justify-between gap-3">
        <h2 className="font-semibold whitespace-nowrap">{title}</h2>
        <p className="min-w-0 text-right wrap-anywhere text-muted">{aside}</p>
      </div>
      {children}
    </section>
  );
}

const MORE = "link self-start text-xs";

export function TypeErrorsCard({ run: { id, typeCheck } }: { run: RunView }): ReactNode {
  if (!typeCheck) return <SmallCard title="Type errors" aside="Not checked" />;
  const before = !typeCheck.isCurrent && " Files have changed since.";
  if (typeCheck.count === 0) {
    return (
      <SmallCard
        title="Type errors"
        aside={
          <>
            <Sentence>{typeCheck.said}</Sentence>
            {before}
          </>
        }
      />
    );
  }
  const who = typeCheck.by === "agent" ? "the agent’s check" : "the gate";
  return (
    <SmallCard
      title="Type errors"
      aside={`${typeCheck.isCut ? "≥ " : ""}${number(typeCheck.count)} at ${who}${before ? ", before the last edit" : ""}`}
    >
      <Errors check={typeCheck} />
      {typeCheck.count > typeCheck.first.length && (
        <Link href={withParams(`/runs/${id}`, { step: typeCheck.seq })} scroll={false} className={MORE}>
          See the other {number(typeCheck.count - typeCheck.first.length)}
        </Link>
      )}
    </SmallCard>
  );
}

function Errors({ check }: { check: TypeCheck }): ReactNode {
  return (
    <ul className="flex flex-col gap-2">
      {check.first.map((error, index) => (
        <li key={index} className="flex flex-col gap-1">
          <p title={error.message} className="line-clamp-2 wrap-anywhere">
            <span className="font-mono text-xs text-bad">
              {error.file && `${error.file}:${error.line} `}
              {error.code}
            </span>{" "}
            {error.message}
          </p>
          {error.context && (
            <div className="lg:*:truncate lg:*:whitespace-pre!">
              <SourceLine {...error} />
            </div>
          )}
        </li>
      ))}
    </ul>
  );
}

/** In one line. Its folders are cut before its name is. */
function Path({ children: path }: { children: string }): ReactNode {
  const name = path.lastIndexOf("/") + 1;
  return (
    <span className="flex min-w-0">
      <span className="truncate">{path.slice(0, name)}</span>
      <span className="max-w-full shrink-0 truncate">{path.slice(name)}</span>
    </span>
  );
}

export function FilesCard({ run: { id, files } }: { run: RunView }): ReactNode {
  const [most, setMost] = useState(FIRST_FILES);
  if (files.length === 0) return <SmallCard title="Files" aside="None changed" />;
  return (
    <SmallCard title="Files" aside={<FileTotals files={files} />}>
      <ul className="flex flex-col gap-1">
        {files.slice(0, most).map((file) => (
          <li key={file.path} className="flex items-center justify-between gap-3">
            <Link
              href={withParams(`/runs/${id}`, { tab: "changes", file: file.path })}
              scroll={false}
              title={file.path}
              aria-label={file.path}
              className="flex min-w-0 font-mono text-[0.92em] hover:underline"
            >
              <Path>{file.path}</Path>
            </Link>
            <LineCounts {...file} />
          </li>
        ))}
      </ul>
      {files.length > most && (
        <button type="button" className={MORE} onClick={() => setMost(most * 5)}>
          Show more ({number(files.length - most)} left)
        </button>
      )}
    </SmallCard>
  );
}
