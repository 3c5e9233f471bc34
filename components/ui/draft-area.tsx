import { useState, type ComponentProps, type ReactNode } from "react";
import { useDraft } from "../data/use-stored";
import { TextArea } from "./form";

/** A text area whose text this browser keeps under the name `draft`. */
export function DraftArea({ draft, ...props }: { draft: string } & ComponentProps<typeof TextArea>): ReactNode {
  const [kept, keep] = useDraft(draft);
  // Read once, so that another tab's typing never replaces this one's.
  const [initial] = useState(kept || props.defaultValue);
  return <TextArea {...props} defaultValue={initial} onChange={({ target }) => keep(target.value)} />;
}
