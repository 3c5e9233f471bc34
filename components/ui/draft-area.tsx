import { useState, type ComponentProps, type ReactNode } from "react";
import { useDraft } from "../data/use-stored";
import { Button } from "./button";
import { TextArea } from "./form";

/** A text area whose text this browser keeps under the name `draft`. It starts as `defaultValue`, and can go back to that. */
export function DraftArea({
  draft,
  defaultValue = "",
  ...props
}: { draft: string; defaultValue?: string } & ComponentProps<typeof TextArea>): ReactNode {
  const [kept, keep] = useDraft(draft);
  const [text, setText] = useState(kept || defaultValue);
  const change = (next: string): void => {
    setText(next);
    keep(next === defaultValue ? "" : next);
  };
  return (
    <>
      <TextArea {...props} value={text} onChange={({ target }) => change(target.value)} />
      {defaultValue && text !== defaultValue && (
        <Button small look="quiet" className="-mt-2 self-start" onClick={() => change(defaultValue)}>
          Go back to the proposed text
        </Button>
      )}
    </>
  );
}
