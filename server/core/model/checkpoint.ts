import { z } from "zod";
import { Delivery } from "./delivery";
import { Reply } from "./forge";
import { DependencyChanges, PackageFacts } from "./packages";
import { requiredText } from "./task";
import { Candidate } from "./verdict";

export const Plan = z.object({ summary: z.string(), files: z.array(z.string()), steps: z.array(z.string()) });
export type Plan = z.infer<typeof Plan>;

export const DependencySubject = DependencyChanges.extend({
  kind: z.literal("dependency"),
  /** Set when a command asked for the packages. Otherwise the manifests were edited, and already name them. */
  callId: z.string().nullable(),
  /** What the registry says of the packages that it knows. */
  facts: z.array(PackageFacts),
});
export type DependencySubject = z.infer<typeof DependencySubject>;

/** The one exact thing that a checkpoint asks about. */
export const Subject = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("sandbox"), problem: z.string() }),
  z.object({ kind: z.literal("plan"), plan: Plan }),
  z.object({
    kind: z.literal("command"),
    callId: z.string(),
    command: z.string(),
    reason: z.string(),
    /** Set for a call of an MCP server's tool. `command` then shows the tool with its arguments. */
    tool: z.string().optional(),
  }),
  DependencySubject,
  Candidate.extend({
    kind: z.literal("merge"),
    target: z.string(),
    message: z.string(),
    /** Left out for a merge onto the target. */
    delivery: Delivery.extend({ branch: z.string() }).optional(),
    /** What is posted on the pull request along with the change. */
    replies: z.array(Reply).optional(),
  }),
]);
export type Subject = z.infer<typeof Subject>;
export type CheckpointKind = Subject["kind"];
export type Checkpoint = Subject & { id: string };

export const LineComment = z.object({
  path: z.string(),
  /** A removed line has only its number on the old side. */
  side: z.enum(["old", "new"]),
  line: z.int().positive(),
  /** The line's text, which still finds the place once the numbers have shifted. */
  quote: z.string().max(500),
  text: requiredText("The comment is empty: say what should change on that line."),
});
export type LineComment = z.infer<typeof LineComment>;

/** The changes that a reviewer asks for. */
export const Feedback = z.object({ note: z.string(), comments: z.array(LineComment) });
export type Feedback = z.infer<typeof Feedback>;

export function describeFeedback({ note, comments }: Feedback): string {
  const described = comments.map(
    ({ path, side, line, quote, text }) =>
      `At ${path}:${line}${side === "old" ? " (a line that you removed)" : ""}\n> ${quote.trim()}\n${text}`,
  );
  return [note, ...described].filter(Boolean).join("\n\n");
}

export const Answer = z.object({
  checkpointId: z.string(),
  decision: z.enum(["approve", "revise", "reject"]),
  note: z.string().trim().max(50_000).default(""),
  /** For a merge: the ids of the confirmations that the person gave. */
  confirmed: z.array(z.string()).default([]),
  /** For a merge: a commit message in place of the proposed one. */
  message: z.string().trim().min(1, "The commit message is empty: write a subject line.").max(50_000).optional(),
  /** For a merge: replies in place of the proposed ones. An empty one is not posted. */
  replies: z.array(Reply).optional(),
  /** For a command or an MCP tool: don't ask about it again in this project. */
  always: z.boolean().optional(),
  /** For a revised merge. */
  comments: z.array(LineComment).optional(),
  /** For a dependency: the packages whose install scripts may run. */
  scripts: z.array(z.string()).optional(),
});
export type Answer = z.infer<typeof Answer>;

/** Whether a person can send the subject back with a note. An undo has no author to read one. */
export function isRevisable(runKind: string, kind: CheckpointKind): boolean {
  return (runKind === "task" || runKind === "review") && (kind === "merge" || kind === "plan");
}

/** A checkpoint is named after the event that opened it, so that an id can never be used twice. */
export function checkpointId(runId: string, seq: number): string {
  return `${runId}-${seq}`;
}

export function parseCheckpointId(id: string): { runId: string; seq: number } | null {
  const [, runId, seq] = /^([a-z0-9]+)-(\d+)$/.exec(id) ?? [];
  return runId && seq ? { runId, seq: Number(seq) } : null;
}
