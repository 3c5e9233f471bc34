import type { ReactNode } from "react";
import { WAY_PAST_BASE } from "@/server/core/model/profile";
import { Markdown } from "../ui/markdown";
import { Pre, Prose } from "../ui/text";

/** Why a run stopped: the agent's question, or a sentence and the output behind it. */
export function StopMessage({ reason, message }: { reason: string; message: string }): ReactNode {
  if (reason === "question") return <Markdown>{message}</Markdown>;
  // The terminal's advice for an unfit base is left out, because the page has a button for it.
  const [sentence = "", ...output] = message.split("\n").filter((line) => line !== WAY_PAST_BASE);
  return (
    <>
      <Prose>{sentence}</Prose>
      {output.length > 0 && <Pre label="Output">{output.join("\n")}</Pre>}
    </>
  );
}
