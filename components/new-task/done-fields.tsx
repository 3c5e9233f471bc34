import { RadioGroup } from "radix-ui";
import { useId, type ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import type { Profile } from "@/server/core/model/profile";
import type { Done } from "@/server/core/model/task";
import type { RunView } from "@/server/core/views/view";
import { useFormDraft, type FormDraft, type Texts } from "../data/use-form-draft";
import { DoneLine } from "../run/done-line";
import { Button } from "../ui/button";
import { Fold, Input, TextArea, type Fields } from "../ui/form";

type Choice = [value: string, title: string, meaning: ReactNode];

const KINDS: Choice[] = [
  ["expect", "A new test proves it", "It must fail before the change and pass after."],
  ["accept", "A command passes", "It must exit with 0."],
  ["refactor", "It is a refactor", "The checks stay as green as they were."],
];
/** The choice with which a person gives no criterion. */
const NONE = "none";
const PROPOSED: Choice = [NONE, "The agent proposes", "You see it with the plan, and can change it."];

/** For a run that has stopped. Folded away again, it changes nothing. */
export function ChangeDone({ run }: { run: RunView }): ReactNode {
  // Named for this stop alone, so that it doesn't go with the answer to a later one.
  const draft = useFormDraft(`done:${run.checkpoint?.id ?? `${run.id}:${run.steps}`}`, showDone());
  if (run.kind !== "task") return null;
  return (
    <Fold title="Change what counts as done" open={hasCriterion(draft)}>
      <DoneFields draft={draft} none={[NONE, "Leave it as it is", <DoneLine key="done" run={run} />]} />
    </Fold>
  );
}

export function showDone(done?: Done): Texts {
  return {
    done: done?.kind ?? NONE,
    expect: done?.kind === "expect" ? done.text : "",
    accept: done?.kind === "accept" ? done.command : "",
  };
}

export const hasCriterion = ({ texts }: FormDraft): boolean => texts.done !== NONE;

/** `draft` must start from `showDone`. */
export function DoneFields({
  draft,
  profile,
  none = PROPOSED,
}: {
  draft: FormDraft;
  profile?: Profile;
  none?: Choice;
}): ReactNode {
  const heading = useId();
  const { done: kind, expect: text, accept: command } = draft.texts;
  const setCommand = (typed: string): void => draft.set("accept", typed);
  const detected = [profile?.test, profile?.typecheck, ...Object.values(profile?.checks ?? {})].filter(
    (found) => typeof found === "string",
  );
  return (
    <div className="flex flex-col gap-3">
      <div>
        <p id={heading} className={none === PROPOSED ? "mb-1.5 font-medium" : "sr-only"}>
          What counts as done
        </p>
        <RadioGroup.Root
          name="done"
          aria-labelledby={heading}
          value={kind}
          onValueChange={(chosen) => draft.set("done", chosen)}
          className="grid gap-2 sm:grid-cols-2"
        >
          {[none, ...KINDS].map(([value, title, meaning]) => (
            <RadioGroup.Item
              key={value}
              value={value}
              className="group flex gap-2 rounded-md border px-3 py-2 text-left hover:bg-page data-[state=checked]:border-ink"
            >
              <span className="mt-0.5 size-4 shrink-0 rounded-full border border-edge group-data-[state=checked]:border-5 group-data-[state=checked]:border-ink" />
              <span>
                <span className="block font-medium">{title}</span>
                <span className="line-clamp-3 text-xs wrap-anywhere text-muted">{meaning}</span>
              </span>
            </RadioGroup.Item>
          ))}
        </RadioGroup.Root>
      </div>
      {kind === "expect" && (
        <TextArea
          name="expect"
          about="done.text"
          label="Behaviour to prove"
          rows={2}
          placeholder="A name with spaces around it is stored without them"
          value={text}
          onChange={({ target }) => draft.set("expect", target.value)}
        />
      )}
      {kind === "accept" && (
        <>
          <Input
            mono
            name="accept"
            about="done.command"
            label="Command"
            value={command}
            onChange={({ target }) => setCommand(target.value)}
          />
          <div className="flex flex-wrap items-center gap-1.5 text-xs text-muted">
            {detected.length > 0 && "Detected:"}
            {[...new Set(detected)].map((found) => (
              <Button key={found} small title={found} className="font-mono text-ink" onClick={() => setCommand(found)}>
                {firstLine(found, 40)}
              </Button>
            ))}
          </div>
        </>
      )}
    </div>
  );
}

/** Undefined if the person gave none. If they left its text empty, the server says so. */
export function readDone(field: Fields): Done | undefined {
  const kind = field("done");
  return kind && kind !== NONE ? ({ kind, text: field("expect"), command: field("accept") } as Done) : undefined;
}
