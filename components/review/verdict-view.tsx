import { CircleCheck, CircleDashed, CircleMinus, CircleX, FlaskConical, TriangleAlert } from "lucide-react";
import { useState, type ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { isUnchecked } from "@/server/core/model/finding-kinds";
import type { Verdict } from "@/server/core/model/verdict";
import type { RunView } from "@/server/core/views/view";
import { Button } from "../ui/button";
import { Fold } from "../ui/form";
import { useModule } from "../ui/on-demand";
import { Paged } from "../ui/states";
import { Sentence } from "../ui/text";
import { FailedTests, TypeErrors } from "./faults";
import type { Output } from "./raw-output";

const OUTCOMES = {
  passed: [CircleCheck, "text-good", "Passed"],
  failed: [CircleX, "text-bad", "Failed"],
  preexisting: [CircleMinus, "text-hold", "Failing as on the base"],
  not_run: [CircleDashed, "text-muted", "Not run"],
} as const;

export function VerdictView({
  verdict: { checks, typeErrors, tests, findings, node },
  details: { fixedErrors, preexistingErrors, outputs },
  brief = false,
  foldsErrors = false,
}: {
  verdict: Verdict;
  details: Pick<RunView, "fixedErrors" | "preexistingErrors" | "outputs">;
  /** Set this when the findings are listed separately. */
  brief?: boolean;
  /** Set this when the first type errors are shown separately. */
  foldsErrors?: boolean;
}): ReactNode {
  const [opened, setOpened] = useState<Output | null>(null);
  const RawOutput = useModule("raw-output", () => import("./raw-output")).data?.RawOutput;
  const group = (amount: number, title: string, open: boolean, content: ReactNode): ReactNode =>
    amount > 0 && (
      <Fold open={open} title={title}>
        <div className="flex flex-col gap-2">{content}</div>
      </Fold>
    );
  const { introduced, fixed, preexisting } = typeErrors;
  const unchecked = findings.filter(isUnchecked);
  const unlisted = outputs.filter((output) => !checks.some(({ name }) => name === output.name));
  const outputButton = (output: Output, text: string): ReactNode => (
    <Button
      key={output.name}
      small
      look="quiet"
      className="-my-1"
      aria-label={`Raw output of ${output.name}`}
      onClick={() => setOpened(output)}
    >
      {text}
    </Button>
  );
  return (
    <div className="flex flex-col gap-2.5">
      <ul aria-label="Checks" className="flex flex-col gap-2">
        {checks.map(({ name, outcome, message }, index) => {
          const [Icon, color, word] = OUTCOMES[outcome];
          const output = outputs.find((other) => other.name === name);
          return (
            <li key={index} className="flex items-start gap-2">
              <Icon role="img" aria-label={word} className={`mt-0.5 ${color}`} />
              <p className="flex min-w-0 flex-1 flex-wrap gap-x-2 wrap-anywhere">
                <span className="min-w-11 font-medium sm:min-w-20">{name}</span>{" "}
                <span className="flex-1 basis-32 text-muted">
                  <Sentence>{message}</Sentence>
                </span>
              </p>
              {output && outputButton(output, "Raw output")}
            </li>
          );
        })}
      </ul>
      {node && <p className="pl-6 text-xs text-muted">Checked on Node {node}</p>}
      {unchecked.length > 0 && (
        <div className="flex flex-col gap-1.5 rounded-md border border-hold/50 p-2.5 max-sm:order-first">
          <p className="flex gap-2 font-medium text-hold">
            <TriangleAlert className="mt-0.5" />
            Not checked
          </p>
          <ul aria-label="Not checked" className="flex flex-col gap-1.5 pl-6 text-muted wrap-anywhere">
            {unchecked.map(({ message }, index) => (
              // What was left out comes first. The cause and the remedy stand under Findings.
              <li key={index}>
                <Sentence>{brief ? message.replace(/(?<=\.) .*/s, "") : message}</Sentence>
              </li>
            ))}
          </ul>
        </div>
      )}
      {unlisted.length > 0 && (
        <div className="flex flex-wrap gap-1">
          {unlisted.map((output) => outputButton(output, `Raw output of ${output.name}`))}
        </div>
      )}
      {group(
        introduced.length,
        `${count(introduced.length, "type error")} introduced`,
        !foldsErrors,
        <TypeErrors errors={introduced} />,
      )}
      {group(
        tests.failed.length,
        count(tests.failed.length, "failing test"),
        true,
        <FailedTests tests={tests.failed} />,
      )}
      {group(
        tests.proven.length,
        `${count(tests.proven.length, "test")} proven: failing on the base, passing now`,
        true,
        <Paged items={tests.proven} size={5}>
          {(names) =>
            names.map((name, index) => (
              <p key={index} className="flex gap-2 pl-5 wrap-anywhere">
                <FlaskConical className="mt-0.5 text-good" />
                {name}
              </p>
            ))
          }
        </Paged>,
      )}
      {group(fixed, `${count(fixed, "type error")} fixed`, false, <TypeErrors errors={fixedErrors} total={fixed} />)}
      {group(
        preexisting,
        count(preexisting, "pre-existing type error"),
        false,
        <TypeErrors errors={preexistingErrors} total={preexisting} />,
      )}
      {opened && RawOutput && <RawOutput {...opened} onClose={() => setOpened(null)} />}
    </div>
  );
}
