import { RadioGroup } from "radix-ui";
import { useState, type ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import type { Profile } from "@/server/core/model/profile";
import type { Done } from "@/server/core/model/task";
import { Button } from "../ui/button";
import { Input, TextArea, type Fields } from "../ui/form";

const KINDS: [Done["kind"], string, string][] = [
  ["expect", "A new test proves it", "It must fail before the change and pass after."],
  ["accept", "A command passes", "It must exit with 0."],
  ["refactor", "It is a refactor", "The checks stay as green as they were."],
];

/** Nothing is chosen beforehand: what counts as done is the one thing that a person must think about. */
export function DoneFields({ initial, profile }: { initial?: Done; profile?: Profile }): ReactNode {
  const [kind, setKind] = useState<string>(initial?.kind ?? "");
  const [text, setText] = useState(initial?.kind === "expect" ? initial.text : "");
  const [command, setCommand] = useState(initial?.kind === "accept" ? initial.command : "");
  const detected = [profile?.test, profile?.typecheck, ...Object.values(profile?.checks ?? {})].filter(
    (found) => typeof found === "string",
  );
  return (
    <div className="flex flex-col gap-3">
      <div>
        <p id="done-kind" className="mb-1.5 font-medium">
          What counts as done
        </p>
        <RadioGroup.Root
          name="done"
          aria-labelledby="done-kind"
          value={kind}
          onValueChange={setKind}
          className="grid gap-2 sm:grid-cols-3"
        >
          {KINDS.map(([value, title, meaning]) => (
            <RadioGroup.Item
              key={value}
              value={value}
              className="group flex gap-2 rounded-md border p-3 text-left hover:bg-page data-[state=checked]:border-ink"
            >
              <span className="mt-0.5 size-4 shrink-0 rounded-full border border-edge group-data-[state=checked]:border-5 group-data-[state=checked]:border-ink" />
              <span>
                <span className="block font-medium">{title}</span>
                <span className="text-xs text-muted">{meaning}</span>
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

/** With no kind chosen, the server says what is missing. */
export function readDone(field: Fields): Done {
  return { kind: field("done"), text: field("expect"), command: field("accept") } as Done;
}
