import { replyText, toolCalls, type Message } from "../../model/conversation";
import { isStillGreen, mayAnswer } from "../answering";
import type { EventOf } from "../events";
import type { Patch } from "../patch";
import type { BuiltinRun } from "../state";
import { append } from "./conversation";
import { withReply } from "../loops";
import type { Conversation } from "./state";

const PLAN_OR_ANSWER = "Call submit_plan to go on. If the goal only asks a question, call answer.";
const GO_ON = "Your reply is passed on. Go on with the task, and call finish when it is done.";

/** What a reply comes to. One with no call ends the turn, as an answer or as the account of a change. */
export function hear(run: BuiltinRun, conversation: Conversation, event: EventOf<"model.replied">): Patch {
  const { agent } = run;
  const reply: Message = { role: "assistant", parts: event.parts };
  const text = replyText(event.parts);
  const pending = toolCalls(event.parts);
  const retry = (...messages: Message[]): Patch => ({
    agent: { malformedReplies: agent.malformedReplies + 1, conversation: append(conversation, ...messages) },
  });
  if (event.truncated) {
    return retry({ role: "user", text: "Your reply hit the output limit and was discarded. Take smaller steps." });
  }
  if (pending.length > 0) {
    const repetition = withReply(agent.repetition, pending);
    return { agent: { repetition, conversation: { ...append(conversation, reply), pending } } };
  }
  if (!text) return retry({ role: "user", text: "Your reply was empty. Go on by calling a tool." });

  const concluded = { malformedReplies: 0, conversation: { ...append(conversation, reply), concluded: true } };
  const mayBeQuestion = mayAnswer(run);
  // The first such reply to a goal may only be thinking aloud.
  const last = conversation.messages.at(-1);
  const insists = mayBeQuestion && last?.role === "user" && last.text === PLAN_OR_ANSWER;
  if (run.source.question || isStillGreen(run) || insists) return { agent: concluded, work: { answer: text } };
  if (run.phase === "plan")
    return retry(reply, { role: "user", text: mayBeQuestion ? PLAN_OR_ANSWER : "Call submit_plan to go on." });
  const finished = handedOver(run, { summary: text });
  if (followsNote(run, conversation)) {
    const goesOn = append(conversation, reply, { role: "user", text: GO_ON });
    return { ...finished, agent: { account: "doubtful", malformedReplies: 0, conversation: goesOn } };
  }
  return { ...finished, agent: { ...finished.agent, ...concluded }, work: { remark: "" } };
}

/** Words that come straight after a note reply to it, and don't say that the work is done. */
function followsNote({ work: { notes } }: BuiltinRun, { messages }: Conversation): boolean {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return since.some((message) => message.role === "user" && notes.includes(message.text));
}

/** A later account with no subject may well speak of the latest fix or note alone. */
export function handedOver(
  { agent, work, change }: BuiltinRun,
  { summary, subject }: Omit<EventOf<"edit.finished">, "type">,
): Patch {
  const isLater = work.attempts > 1 || change.summary !== "";
  const isDoubtful = agent.hasSummarizer || (subject === undefined && isLater);
  return { agent: { account: isDoubtful ? "doubtful" : "fair" }, change: { summary, subject: subject ?? null } };
}
