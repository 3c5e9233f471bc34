import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { partText, type Message } from "@/server/core/model/conversation";
import { api } from "../data/api";
import { Fold } from "../ui/form";
import { Modal } from "../ui/dialogs";
import { Loaded, Paged } from "../ui/states";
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

export function PromptModal({ runId, seq, onClose }: { runId: string; seq: number; onClose: () => void }): ReactNode {
  const query = useQuery(api.runs.prompt.queryOptions({ runId, seq }, { staleTime: Infinity }));
  return (
    <Modal
      wide
      title="The prompt"
      description={`What was sent to ${query.data?.model ?? "the model"} for this step.`}
      onClose={onClose}
    >
      <Loaded query={query}>
        {({ system, messages, tools }) => (
          <>
            <Block title="System">{system}</Block>
            <Fold title={`${tools.length} tools`}>
              <Pre label="Tools">
                {tools.map(({ name, description, schema }) => `${name}: ${description}\n${schema}`).join("\n\n")}
              </Pre>
            </Fold>
            <Paged items={messages} size={40}>
              {(shown) => shown.map((message, index) => <MessageBlock key={index} message={message} />)}
            </Paged>
          </>
        )}
      </Loaded>
    </Modal>
  );
}
