import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { partText, type Message } from "@/server/core/model/conversation";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { Fold } from "../ui/form";
import { number } from "../ui/format";
import { Modal } from "../ui/dialogs";
import { Loaded } from "../ui/states";
import { Block, Pre } from "../ui/text";
import { Attachments } from "./attachments";

function MessageBlock({ message }: { message: Message }): ReactNode {
  if (message.role === "tool") return <Block title={`Result of ${message.name}`}>{message.text}</Block>;
  if (message.role === "assistant") return <Block title="Assistant">{message.parts.map(partText).join("\n")}</Block>;
  return (
    <div>
      <Block title="User">{message.text}</Block>
      <Attachments files={message.images} />
    </div>
  );
}

/** A late prompt may hold thousands of messages, and its latest ones are those that led to the step. */
export const FIRST_MESSAGES = 40;

export function PromptModal({ runId, seq, onClose }: { runId: string; seq: number; onClose: () => void }): ReactNode {
  const [most, setMost] = useState(FIRST_MESSAGES);
  const options = { staleTime: Infinity, placeholderData: keepPreviousData };
  const query = useQuery(api.runs.prompt.queryOptions({ runId, seq, most }, options));
  return (
    <Modal
      wide
      title="The prompt"
      description={`What was sent to ${query.data?.model ?? "the model"} for this step.`}
      onClose={onClose}
    >
      <Loaded query={query}>
        {({ system, messages, earlier, tools }) => (
          <>
            <Block title="System">{system}</Block>
            <Fold title={`${tools.length} tools`}>
              <Pre label="Tools">
                {tools.map(({ name, description, schema }) => `${name}: ${description}\n${schema}`).join("\n\n")}
              </Pre>
            </Fold>
            {earlier > 0 && (
              <Button small className="self-start" onClick={() => setMost(most * 3)}>
                Show earlier messages ({number(earlier)} left)
              </Button>
            )}
            {messages.map((message, index) => (
              <MessageBlock key={earlier + index} message={message} />
            ))}
          </>
        )}
      </Loaded>
    </Modal>
  );
}
