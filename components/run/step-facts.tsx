import type { ReactNode } from "react";
import { dollars, listSome } from "@/server/core/base/text";
import { imagesOf, type Attachment } from "@/server/core/model/attachment";
import type { Answer, Subject } from "@/server/core/model/checkpoint";
import { describeDependencyChanges } from "@/server/core/model/packages";
import type { EventOf, RunEvent } from "@/server/core/run/events";
import { narrate } from "@/server/core/views/narrate";
import { describeEvent } from "@/server/core/views/timeline";
import { PlanView } from "../checkpoints/plan-view";
import { describeLimits } from "../new-task/limit-fields";
import { ForgeLink } from "../pull/forge-link";
import { capitalize, describeTokens, duration, number } from "../ui/format";
import { Facts } from "../ui/layout";
import { Link } from "../ui/link";
import { Markdown } from "../ui/markdown";
import { Block, Code, Prose } from "../ui/text";
import { Attachments } from "./attachments";
import { describeDone } from "./done-line";
import { StopMessage } from "./stop-message";

const MOST_LISTED = 60;

const code = (text: string | null | undefined): ReactNode => text && <Code>{text}</Code>;
const prose = (text: string | undefined): ReactNode => text && <Prose>{text}</Prose>;

/** Leaves out what has no value. */
function facts(values: Record<string, ReactNode>): ReactNode {
  return <Facts rows={Object.entries(values).filter(([, value]) => Boolean(value))} />;
}

function attached(files: readonly Attachment[] = []): ReactNode {
  return (
    <>
      <Attachments files={imagesOf(files)} />
      {files.map(
        (file, index) =>
          "text" in file && (
            <Block key={index} title={file.name}>
              {file.text}
            </Block>
          ),
      )}
    </>
  );
}

const runLink = (id: string | undefined): ReactNode =>
  id && (
    <Link href={`/runs/${id}`} className="link">
      {id}
    </Link>
  );

/** A step that has no output of its own, in words. */
export function StepFacts({ event }: { event: RunEvent }): ReactNode {
  switch (event.type) {
    case "run.created":
      return (
        <>
          {created(event)}
          {attached(event.attachments)}
        </>
      );
    case "workspace.prepared": {
      const { packageManager, typecheck, test, format, checks } = event.profile;
      return facts({
        Base: code(event.base.slice(0, 7)),
        State: prose(event.baseline),
        Packages: code(packageManager.name),
        Types: code(typecheck),
        Tests: code(test),
        Formatter: code(format),
        "Further checks": code(Object.values(checks).join(", ")),
      });
    }
    case "checkpoint.opened":
      return asked(event.subject);
    case "checkpoint.answered":
      return answered(event, narrate(event));
    case "run.resumed":
      return facts({ Limits: describeLimits(event.limits), Model: code(event.model) });
    case "run.blocked":
    case "run.failed":
      return <StopMessage {...event} />;
    case "note.sent":
      return (
        <>
          {facts({ Question: prose(event.question), [event.question ? "Answer" : "Note"]: prose(event.text) })}
          {attached(event.attachments)}
        </>
      );
    case "note.added":
      return (
        <>
          <Block title="What the model was told">{event.text}</Block>
          {attached(event.attachments)}
        </>
      );
    case "conversation.opened":
      return <Block title="What the model was told">{event.prompt}</Block>;
    case "conversation.continued":
    case "agent.prompted":
    case "rules.shown":
      return <Block title="What the model was told">{event.text}</Block>;
    case "context.retrieved":
      if (event.files.length === 0 && !event.leftOut?.length)
        return prose("There was no file to add to the conversation.");
      return facts({
        Shown: code(
          listSome(
            event.files.map(({ path }) => path),
            MOST_LISTED,
          ),
        ),
        "No room for all of": code(listSome(event.leftOut ?? [], MOST_LISTED)),
      });
    case "plan.submitted":
      return (
        <>
          <PlanView plan={event.plan} />
          {event.done && facts({ "Done when": describeDone(event.done) })}
        </>
      );
    case "done.changed":
      return facts({ "Done when": describeDone(event.done) });
    case "question.asked":
      return facts({ Question: prose(event.text), "Its run": runLink(event.runId) });
    case "agent.said":
      return [event.thought, event.text].map((text, index) => text && <Markdown key={index}>{text}</Markdown>);
    case "agent.planned":
      return <Markdown>{describeEvent(event).said?.text ?? ""}</Markdown>;
    case "answer.given":
      return <Markdown>{event.text}</Markdown>;
    case "run.answered":
      return prose("The run ended with the agent’s answer, and changed nothing.");
    case "loop.noticed":
      return <Block title="What the model was told">{event.hint}</Block>;
    case "conversation.compacted":
      return (
        <>
          {event.summarized &&
            facts({
              "Summed up by": code(event.summarized.model),
              Cost:
                event.summarized.usage &&
                `${describeTokens(event.summarized.usage, number)} · ${dollars(event.summarized.cost?.usd ?? null)}`,
            })}
          <Block title="What the model was given in place of the oldest part">{event.prompt}</Block>
        </>
      );
    case "model.failed":
      return facts({
        Error: prose(event.message),
        "Asked to wait": event.retryAfterMs && duration(event.retryAfterMs),
        Cost: event.partial && "The reply had begun, so the provider may have charged for it.",
      });
    case "edit.finished":
    case "summary.written":
      return (
        <>
          {event.subject && <p className="font-medium">{event.subject}</p>}
          <Markdown>{event.summary}</Markdown>
        </>
      );
    case "files.formatted":
      return facts({ Formatted: code(listSome(event.paths, MOST_LISTED)), Problem: prose(event.problem ?? "") });
    case "merge.finished":
      return facts({
        Commit: code(event.commit),
        Branch: code(event.branch),
        Remote: code(event.delivered?.remote),
        "Pull request": event.delivered?.pull && (
          <ForgeLink url={event.delivered.url}>#{event.delivered.pull.number}</ForgeLink>
        ),
      });
    case "reply.drafted":
      return prose(event.text);
    case "undo.landed":
      return facts({ "The undo": runLink(event.runId), Commit: code(event.commit), Branch: code(event.branch) });
    case "phase.entered":
      return facts({ Phase: capitalize(event.phase), Why: prose(event.reason) });
    default:
      return prose(describeEvent(event).title || "This step only keeps the books.");
  }
}

function created({ task, review, undoes, question, follows }: EventOf<"run.created">): ReactNode {
  const target = code(task.target);
  if (review) {
    const source = code(`${review.branch} at ${review.commit.slice(0, 7)}`);
    return facts({ [undoes ? "Reverts" : "Branch"]: source, Author: review.author.name, Target: target });
  }
  return facts({
    [question ? "Question" : "Goal"]: prose(task.goal),
    [question ? "About" : "Follows up"]: runLink(follows),
    "Done when": !question && (task.doneBy ? "the agent proposes it" : describeDone(task.done)),
    Target: target,
    Protected: code(task.protect.join(", ")),
    Agent: code(task.agent),
    Model: code(task.model),
    Effort: task.effort,
    Limits: describeLimits(task.limits),
    Plan: task.reviewPlan && "A person reviews it first",
    Approval: task.yes && !task.doneBy && "Not needed for a small green change",
  });
}

function asked(subject: Subject): ReactNode {
  switch (subject.kind) {
    case "sandbox":
      return prose(subject.problem);
    case "plan":
      return <PlanView plan={subject.plan} />;
    case "command":
      return facts({ Command: code(subject.command), "Why it asked": subject.reason });
    case "dependency":
      return prose(describeDependencyChanges(subject).join("\n"));
    case "merge":
      return <Block title="Proposed commit message">{subject.message}</Block>;
  }
}

function answered({ note, comments, message, replies, always, scripts }: Answer, decision: string | null): ReactNode {
  return facts({
    Answer: always ? `${decision}, and always allowed in this project` : decision,
    Note: prose(note),
    Comments:
      comments?.length &&
      comments.map(({ path, line, text }, index) => (
        <div key={index} className="not-last:mb-2">
          <Code>{`${path}:${line}`}</Code>
          <Prose>{text}</Prose>
        </div>
      )),
    "Install scripts": code(scripts?.join(", ")),
    "Commit message": prose(message),
    Replies: prose(replies?.flatMap(({ text }) => text || []).join("\n\n")),
  });
}
