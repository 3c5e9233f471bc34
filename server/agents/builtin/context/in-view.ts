import { posix } from "node:path";
import type { Conversation, Exchange } from "../../../core/run/builtin/state";
import { showFile } from "./working-set";

/** A text this short costs no more than a pointer to it, and is easier to use. */
const WORTH_A_POINTER = 200;

/** Whether the conversation already holds this very output of `read_file`, as the text of this file. */
export function isInView({ messages, exchanges, firstInView }: Conversation, asked: string, text: string): boolean {
  if (text.length < WORTH_A_POINTER) return false;
  const path = posix.normalize(asked);
  const ofFile = exchanges.slice(firstInView).filter(({ target }) => posix.normalize(target) === path);
  // A model whose edit has just missed needs the text itself.
  if (ofFile.at(-1)?.error) return false;
  const holds = (wanted: string): boolean =>
    messages.some((message) => "text" in message && message.text.includes(wanted));
  const isSameRead = ({ name, output }: Exchange): boolean => name === "read_file" && output === text;
  return ofFile.some(isSameRead) ? holds(text) : holds(showFile({ path, text }));
}
