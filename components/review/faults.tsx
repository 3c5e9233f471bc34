import type { ReactNode } from "react";
import type { Diagnostic, TestFailure } from "@/server/core/model/verdict";
import { groupBy } from "../ui/format";
import { Paged } from "../ui/states";
import { Code, Pre } from "../ui/text";

/** The source line, with the word that the compiler points at marked. */
export function SourceLine({ context, column, indent }: Diagnostic): ReactNode {
  // The place is known only with both the column and the indent. Without them, nothing is marked.
  const start = column === null || indent === undefined ? context.length : Math.max(0, column - 1 - indent);
  const word = /^([\p{L}\p{N}_$]+|.)/u.exec(context.slice(start))?.[0] ?? "";
  return (
    <p className="rounded bg-raised px-2 py-1 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
      {context.slice(0, start)}
      <mark className="bg-transparent font-semibold text-bad underline decoration-wavy underline-offset-3">{word}</mark>
      {context.slice(start + word.length)}
    </p>
  );
}

/** `total` is how many there are, where only the first of them were recorded. */
export function TypeErrors({ errors, total = 0 }: { errors: readonly Diagnostic[]; total?: number }): ReactNode {
  return (
    <>
      {total > errors.length && <p className="text-muted">Only the first {errors.length} are listed.</p>}
      <Paged items={errors}>
        {(shown) =>
          groupBy(shown, ({ file }) => file ?? "The configuration").map(([file, inFile]) => (
            <div key={file} className="rounded-md border">
              <p className="border-b px-3 py-1.5 font-medium">
                <Code>{file}</Code>
              </p>
              <ul className="divide-y">
                {inFile.map((error, index) => (
                  <li key={index} className="flex flex-col gap-1.5 px-3 py-2">
                    <p className="wrap-anywhere whitespace-pre-wrap">
                      <span className="font-mono text-xs text-muted">
                        {error.line !== null && `Line ${error.line} · `}
                        {error.code}
                      </span>{" "}
                      {error.message}
                    </p>
                    {error.context && <SourceLine {...error} />}
                  </li>
                ))}
              </ul>
            </div>
          ))
        }
      </Paged>
    </>
  );
}

export function FailedTests({ tests }: { tests: readonly TestFailure[] }): ReactNode {
  return (
    <Paged items={tests} size={10}>
      {(shown) =>
        shown.map(({ name, file, message }, index) => (
          <div key={index} className="flex flex-col gap-1.5 rounded-md border px-3 py-2">
            <p>
              <span className="font-medium">{name}</span> <span className="font-mono text-xs text-muted">{file}</span>
            </p>
            <Pre label={`Why ${name} failed`}>{message}</Pre>
          </div>
        ))
      }
    </Paged>
  );
}
