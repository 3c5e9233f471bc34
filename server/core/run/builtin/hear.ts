import { replyText, toolCalls, type Message } from "../../model/conversation";
import { isStillGreen, mayAnswer } from "../answering";
import type { EventOf } from "../events";
import type { Patch } from "../patch";
import type { BuiltinRun } from "../state";
import { append } from "./conversation";
import { withReply } from "./loops";
import type { Conversation } from "./state";

const PLAN_OR_ANSWER = "Call submit_plan to go on. If the goal only asks a question, call answer.";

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
  const mayBeQuestion = run.task.doneBy === "agent" && mayAnswer(run);
  // The first such reply to a goal may only be thinking aloud.
  const last = conversation.messages.at(-1);
  const insists = mayBeQuestion && last?.role === "user" && last.text === PLAN_OR_ANSWER;
  if (run.source.question || isStillGreen(run) || insists) return { agent: concluded, work: { answer: text } };
  if (run.phase === "plan")
    return retry(reply, { role: "user", text: mayBeQuestion ? PLAN_OR_ANSWER : "Call submit_plan to go on." });
  const finished = handedOver(run, { summary: text });
  return { ...finished, agent: { ...finished.agent, ...concluded }, work: { remark: "" } };
}

/** After the first attempt, an account with no subject may well speak of the latest fix alone. */
export function handedOver(
  { agent, work }: BuiltinRun,
  { summary, subject }: Omit<EventOf<"edit.finished">, "type">,
): Patch {
  const isDoubtful = agent.hasSummarizer || (subject === undefined && work.attempts > 1);
  return { agent: { account: isDoubtful ? "doubtful" : "fair" }, change: { summary, subject: subject ?? null } };
}
