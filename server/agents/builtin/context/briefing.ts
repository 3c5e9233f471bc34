import { promptLimit, sizeOf } from "../../../core/run/builtin/context-budget";
import { showFile } from "../../../core/run/builtin/conversation";
import type { Conversation } from "../../../core/run/builtin/state";
import type { EventOf } from "../../../core/run/events";
import { openConflicts, presentResult } from "../../../core/run/gate-state";
import type { BuiltinRun } from "../../../core/run/state";
import { ProjectIndex } from "../index/project-index";
import { familiarity, hasLookedAround, holdsFile, wasTold } from "./in-view";
import { frameOf, MOST, type Sources } from "./opening";
import { showSections, whatChecksSaid } from "../../sections";
import { hasHandedOver, RULES_SHARE, whatNow } from "./prompt";
import { Room } from "./room";
import { wantFile, wantsAroundPlan, wantsOfReturn } from "./wants";
import { WorkingSet } from "./working-set";

// What a conversation is told when a phase begins. It holds all that came before, so only what is new is added.

/** Tokens. The model would read these files next in any case. */
const MOST_PLANNED = 40_000;

/** Files that nobody asked for must not bring on a compaction, so they get half of what is free. */
function roomIn(conversation: Conversation | null, contextTokens: number): Room {
  return new Room(Math.max(0, promptLimit(contextTokens) - (conversation ? sizeOf(conversation) : 0)) / 2);
}

/** The plan's files that are not in view yet, and what they use. */
export async function retrieveFiles(
  run: BuiltinRun,
  sources: Sources,
): Promise<Omit<EventOf<"context.retrieved">, "type">> {
  const { clone, tree, contextTokens } = sources;
  const { conversation } = run.agent;
  // Calls that came with the plan may be about to change those files.
  if (!conversation || conversation.pending.length > 0) return { files: [] };
  const index = await ProjectIndex.of(clone, tree);
  const paths = run.work.plan?.files ?? [];
  const planned = paths.map((path) => wantFile(index, run, path));
  const knows = familiarity(conversation);
  // A model that has looked around for itself has chosen what it needs.
  const around = hasLookedAround(conversation) ? [] : wantsAroundPlan(index, run);
  const set = await WorkingSet.read(clone, tree, index, [...planned, ...around]);
  // In a run that follows another, what was read may since have changed.
  set.without((path, text) => (run.source.follows ? holdsFile(conversation, path, text) : knows(path)));
  const room = roomIn(conversation, contextTokens);
  room.within(MOST_PLANNED, (part) => set.add(planned, part));
  room.within(MOST.files, (part) => set.add(around, part));
  const leftOut = set.lacking(paths);
  return { files: set.files, leftOut: leftOut.length > 0 ? leftOut : undefined };
}

/** Folders' rules are shown again after each compaction, so they must be too small to bring on the next. */
export function composeRules(run: BuiltinRun, rules: readonly { folder: string; text: string }[]): string {
  const { conversation } = run.agent;
  if (!conversation) return "";
  const { contextTokens, compacted } = conversation;
  const titleOf = (folder: string): string => `The rules for ${folder}/`;
  const due = rules.filter(({ folder }) => !compacted || !wasTold(conversation, `## ${titleOf(folder)}\n`));
  const room = new Room(Math.min(contextTokens * RULES_SHARE, frameOf(run, contextTokens, []).room.tokens / 2));
  // The shortest go first, and leave what they don't need to the others.
  const fitted = new Map(
    due
      .toSorted((a, b) => a.text.length - b.text.length)
      .map(({ folder, text }, at) => [folder, room.takeEnds(text, room.tokens / (due.length - at))]),
  );
  return showSections(due.map(({ folder }) => [titleOf(folder), fitted.get(folder)])).join("\n\n");
}

/** `asides` are the questions that people have asked about the run meanwhile, with their answers. */
export async function composeBriefing(
  run: BuiltinRun,
  conversation: Conversation,
  sources: Sources,
  asides: readonly string[],
): Promise<string> {
  const isBack = hasHandedOver(run) && !run.agent.retrieved;
  const result = presentResult(run.gate);
  const { text, isReviewed } = whatChecksSaid(run);
  const feedback = isBack && new Room(sources.contextTokens / 8).takeEnds(text);
  return [
    ...showSections([["Questions about this run that you answered aside", asides.join("\n\n")]]),
    ...(isBack && !result?.verdict.passed ? await unknownFiles(run, conversation, sources) : []),
    ...showSections([
      ["Why you are here again", !run.agent.retrieved && !isReviewed && run.phaseReason],
      ["What the checks said", feedback],
    ]),
    ...whatNow(run),
  ].join("\n\n");
}

/** The failing files that the model has never seen, and those that git has left conflicts in. */
async function unknownFiles(
  run: BuiltinRun,
  conversation: Conversation,
  { clone, tree, contextTokens }: Sources,
): Promise<string[]> {
  const index = await ProjectIndex.of(clone, tree);
  const knows = familiarity(conversation);
  const conflicting = openConflicts(run.gate).flatMap(({ paths }) => paths);
  const wants = wantsOfReturn(index, run).filter(({ path }) => conflicting.includes(path) || !knows(path));
  const set = await WorkingSet.read(clone, tree, index, wants);
  roomIn(conversation, contextTokens).within(MOST.files, (part) => set.add(wants, part));
  return set.files.map(showFile);
}
