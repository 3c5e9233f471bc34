import { firstLine, keepEnds } from "../base/text";
import type { Attachment, Image } from "../model/attachment";
import { replyText, toolCalls } from "../model/conversation";
import { describeDone } from "../model/task";
import type { Diagnostic, TestFailure } from "../model/verdict";
import type { EventOf, LoggedEvent, RunEvent } from "../run/events";
import { narrate } from "./narrate";
import { waitedFor } from "./waiting";

/** It picks a step's icon, and steps that read are folded together. */
export type ToolAction = "read" | "edit" | "run" | "look" | "conclude" | "ask";

/** A text file has only its name here. */
export type ShownAttachment = Image | { name: string };

/** An event cut down to what one line of the timeline needs. A page fetches the whole event when it is opened. */
export interface TimelineEntry {
  seq: number;
  at: number;
  type: RunEvent["type"];
  /** Empty for an event that only keeps the books. */
  title: string;
  /** A path or a command. */
  target?: string;
  tool?: string;
  action?: ToolAction;
  /** The first useful line of a failure. */
  text?: string;
  failed?: boolean;
  /** Set where the time since the step before would not be this one's own. */
  tookMs?: number;
  /** Makes it a message of the conversation. A person's words are plain text, and the agent's are Markdown. */
  said?: { by: "person" | "agent"; text: string };
  /** The model's reasoning, where some models put their notes between calls. */
  thought?: string;
  attachments?: ShownAttachment[];
  /** The page that the agent looked at. */
  picture?: Image;
}

const MOST_SAID = 6000;
const MOST_THOUGHT = 1200;
const PROGRESS = { pending: "", in_progress: " (under way)", completed: " (done)" };

/** How each of the agent's tools shows. Any other tool shows under its name. */
const TOOL_LINES = new Map<string, { verb: string; action: ToolAction }>(
  Object.entries({
    read_file: { verb: "Read", action: "read" },
    list_directory: { verb: "List", action: "read" },
    grep_search: { verb: "Search", action: "read" },
    git_diff: { verb: "Look at the diff", action: "read" },
    recall: { verb: "Recall", action: "read" },
    edit_file: { verb: "Edit", action: "edit" },
    write_file: { verb: "Write", action: "edit" },
    rename: { verb: "Rename", action: "edit" },
    settle_conflict: { verb: "Settle the conflict in", action: "edit" },
    run_type_check: { verb: "Check types", action: "run" },
    run_tests: { verb: "Run tests", action: "run" },
    run_command: { verb: "Run", action: "run" },
    view_page: { verb: "Look at", action: "look" },
    reply_to_comment: { verb: "Reply to a comment", action: "conclude" },
    submit_plan: { verb: "Submit the plan", action: "conclude" },
    finish: { verb: "Hand over to the checks", action: "conclude" },
    answer: { verb: "Answer", action: "conclude" },
    read_skill: { verb: "Read the skill", action: "read" },
    ask_human: { verb: "Ask a person", action: "ask" },
    request_packages: { verb: "Ask for packages", action: "ask" },
    // An outside agent's calls go by their kind.
    read: { verb: "Read", action: "read" },
    search: { verb: "Search", action: "read" },
    fetch: { verb: "Fetch", action: "read" },
    edit: { verb: "Edit", action: "edit" },
    delete: { verb: "Delete", action: "edit" },
    move: { verb: "Move", action: "edit" },
    execute: { verb: "Run", action: "run" },
  } as const),
);

function firstFault(errors: readonly Diagnostic[] = [], tests: readonly TestFailure[] = []): string | undefined {
  const error = errors[0];
  const test = tests[0];
  if (error) return `${error.file ? `${error.file}:${error.line} ` : ""}${error.code} ${firstLine(error.message, 240)}`;
  return test && `${firstLine(test.name, 120)}: ${firstLine(test.message, 240)}`;
}

function faultOfCall({ error, output, typeErrors, failedTests }: EventOf<"tool.finished">): string | undefined {
  return error ? firstLine(output, 240) || "It failed, and printed nothing" : firstFault(typeErrors, failedTests);
}

const saidBy = (by: "person" | "agent", text: string): TimelineEntry["said"] => ({
  by,
  text: keepEnds(text, MOST_SAID),
});

const shown = (attachments?: readonly Attachment[]): ShownAttachment[] | undefined =>
  attachments?.map((file) => ("blob" in file ? file : { name: file.name }));

export function describeEvent(event: RunEvent): Omit<TimelineEntry, "seq" | "at" | "type"> {
  const title = narrate(event) ?? "";
  const name = event.person && firstLine(event.person.name);
  const by = name ? ` by ${name}` : "";
  switch (event.type) {
    case "run.created":
      if (event.review) return { title: `Created${by}` };
      return {
        title: `${event.question ? "Question" : "Goal"}${name ? ` from ${name}` : ""}`,
        said: saidBy("person", event.task.goal),
        attachments: shown(event.attachments),
      };
    case "note.sent":
      return {
        title: `${event.question ? "Answer" : "Note"}${name ? ` from ${name}` : ""}`,
        said: saidBy("person", event.text),
        attachments: shown(event.attachments),
      };
    case "note.added":
      return { title, attachments: shown(event.attachments) };
    case "question.asked":
      if (event.deleted) return { title };
      return { title: `Asked about this run${by}`, said: saidBy("person", event.text) };
    case "done.changed":
      return { title: `What counts as done was changed${by}`, said: saidBy("person", describeDone(event.done)) };
    case "checkpoint.answered": {
      const comments = (event.comments ?? []).map(({ path, line, text }) => `${path}:${line}: ${text}`);
      const words = [event.note, ...comments].filter(Boolean).join("\n\n");
      return { title, said: words ? saidBy("person", words) : undefined };
    }
    case "reply.drafted":
      return { title: "The agent drafts a reply", said: saidBy("agent", event.text) };
    case "answer.given":
      return { title: "The agent answers", said: saidBy("agent", event.text) };
    case "edit.finished":
      return { title: "The agent hands over to the checks", said: saidBy("agent", event.summary) };
    case "phase.entered":
      return { title: event.reason, target: event.phase };
    case "model.replied": {
      const text = replyText(event.parts);
      if (event.truncated) return { title: "The reply hit the output limit, and was discarded", failed: true };
      if (!text && toolCalls(event.parts).length === 0) return { title: "The reply was empty", failed: true };
      const thoughts = event.parts.flatMap((part) => (part.type === "reasoning" ? [part.text] : []));
      const thought = keepEnds(thoughts.join("\n\n").trim(), MOST_THOUGHT) || undefined;
      return { title: "Model", said: text ? saidBy("agent", text) : undefined, thought };
    }
    case "agent.said": {
      const thought = keepEnds(event.thought, MOST_THOUGHT) || undefined;
      return { title: "Agent", said: event.text ? saidBy("agent", event.text) : undefined, thought };
    }
    case "agent.planned": {
      const lines = event.entries.map(({ text, status }) => `- ${firstLine(text, 300)}${PROGRESS[status]}`);
      return { title, said: saidBy("agent", lines.join("\n")) };
    }
    case "agent.served":
      return event.failure ? { title, failed: true } : { title };
    case "mcp.listed":
      return { title, failed: event.problems.length > 0 };
    case "files.formatted":
      return { title, failed: event.problem !== null };
    case "turn.taken":
      // A wait for the provider has the failure's own line.
      return { title: event.for && event.for !== "provider" ? `Waited for ${waitedFor(event.for)}` : "" };
    case "tool.stopped":
    case "tool.finished": {
      const text = event.type === "tool.stopped" ? `Stopped${by} before it finished` : faultOfCall(event);
      const { verb = firstLine(event.name), action } = TOOL_LINES.get(event.name) ?? {};
      const target = firstLine(event.target, 200);
      const { durationMs: tookMs, picture } = event.type === "tool.finished" ? event : {};
      return { title: verb, tool: event.name, action, target, text, failed: text !== undefined, tookMs, picture };
    }
    case "gate.finished": {
      const { passed, typeErrors, tests, checks } = event.verdict;
      const check = checks.find(({ outcome }) => outcome === "failed");
      const text = firstFault(typeErrors.introduced, tests.failed) ?? (check && firstLine(check.message, 240));
      return { title, text, failed: !passed };
    }
    case "install.finished":
      return { title, failed: event.outcome === "failed", target: event.scripts && firstLine(event.scripts, 240) };
    case "run.blocked":
      if (event.reason === "question") return { title: "The agent asks", said: saidBy("agent", event.message) };
      return event.reason === "pull_request" ? { title } : { title, failed: true };
    case "pull.lost":
    case "model.failed":
    case "summary.failed":
      return { title, failed: true };
    case "run.failed":
      return event.reason === "revised" ? { title } : { title, failed: true };
    default:
      return { title };
  }
}

export function entryOf({ seq, at, event }: LoggedEvent): TimelineEntry {
  return { seq, at, type: event.type, ...describeEvent(event) };
}
