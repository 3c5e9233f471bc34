import { RadioGroup } from "radix-ui";
import { useId, useState, type ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import type { Profile } from "@/server/core/model/profile";
import type { Done } from "@/server/core/model/task";
import type { RunView } from "@/server/core/views/view";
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
  if (run.kind !== "task") return null;
  return (
    <Fold title="Change what counts as done">
      <DoneFields none={[NONE, "Leave it as it is", <DoneLine key="done" run={run} />]} />
    </Fold>
  );
}

export function DoneFields({
  initial,
  profile,
  none = PROPOSED,
  onGiven,
}: {
  initial?: Done;
  profile?: Profile;
  none?: Choice;
  onGiven?: (isGiven: boolean) => void;
}): ReactNode {
  const heading = useId();
  const [kind, setKind] = useState<string>(initial?.kind ?? NONE);
  const [text, setText] = useState(initial?.kind === "expect" ? initial.text : "");
  const [command, setCommand] = useState(initial?.kind === "accept" ? initial.command : "");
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
          onValueChange={(chosen) => {
            setKind(chosen);
            onGiven?.(chosen !== NONE);
          }}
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
          label="Behaviour to prove"
          rows={2}
          placeholder="A name with spaces around it is stored without them"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      )}
      {kind === "accept" && (
        <>
          <Input
            mono
            name="accept"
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
