import { count, firstLine } from "../../../core/base/text";
import { imagesIn, type Message } from "../../../core/model/conversation";
import { isLockfile } from "../../../core/model/dependency-files";
import type { Candidate } from "../../../core/model/verdict";
import { estimateTokens, promptLimit, tokensOf } from "../../../core/run/builtin/context-budget";
import { showFile } from "../../../core/run/builtin/conversation";
import type { EventOf } from "../../../core/run/events";
import { presentResult } from "../../../core/run/gate-state";
import type { AttemptResult, BuiltinRun } from "../../../core/run/state";
import type { Clone } from "../../../repository/clone";
import { ProjectIndex } from "../index/project-index";
import { definitionsFor } from "../tools/catalog";
import { wasTold } from "./in-view";
import { imagesOfPeople, showSections } from "../../sections";
import { fixedLayer, hasHandedOver, SYSTEM, turnOf, whatNow } from "./prompt";
import { Room } from "./room";
import { wantsOfReturn } from "./wants";
import { WorkingSet } from "./working-set";

/** Tokens, for what the model has not asked for. */
export const MOST = { files: 10_000, diff: 6000, outline: 2000, steps: 1500 };
/** Of what the fixed layer leaves. The rest is for the conversation to grow into. */
const OPENING_SHARE = 0.6;
/** Of the context, however long the fixed layer: without its newest result or failure an agent can't go on. */
const LEAST_SHARE = 0.1;

export interface Sources extends Candidate {
  clone: Clone;
  contextTokens: number;
}

export type Opening = Omit<EventOf<"conversation.opened">, "type" | "route">;

/** What every request of this run begins with, and the room that it leaves. `beside` stays in the conversation. */
export function frameOf(
  run: BuiltinRun,
  contextTokens: number,
  beside: readonly Message[],
): { fixed: string[]; room: Room; frame: Omit<Opening, "prompt"> } {
  const toolTokens = estimateTokens(
    JSON.stringify(definitionsFor({ ...run, agent: { ...run.agent, conversation: null } })),
  );
  const fixed = fixedLayer(run, contextTokens, (text) => wasTold({ messages: [...beside], inbox: [] }, text));
  const seen = new Set(imagesIn(beside).map(({ blob }) => blob));
  const images = imagesOfPeople(run).filter(({ blob }) => !seen.has(blob));
  const text = [SYSTEM, ...fixed, ...whatNow(run)].join("\n\n");
  const free = promptLimit(contextTokens) - toolTokens - tokensOf([{ role: "user", text, images }]);
  // Each follow-up adds to the background, which would in the end leave no room for the run itself.
  const background = new Room(Math.max(free / 2, (contextTokens * LEAST_SHARE) / 2)).takeEnds(run.agent.background);
  const left = free - estimateTokens(background);
  return {
    fixed: [...showSections([["Earlier runs", background]]), ...fixed],
    room: new Room(Math.max(left * OPENING_SHARE, contextTokens * LEAST_SHARE)),
    frame: {
      system: SYSTEM,
      contextTokens,
      toolTokens,
      turn: turnOf(run),
      images: images.length > 0 ? images : undefined,
    },
  };
}

export async function diffOf({ change }: BuiltinRun, { clone, base, tree }: Sources): Promise<string> {
  const paths = change.files.map(({ path }) => path).filter((path) => !isLockfile(path));
  return paths.length > 0 ? clone.patch(base, tree, paths) : "";
}

/**
 * The first message of a conversation: at the start of a run, or when the agent must start afresh. `earlier` are the
 * messages of the run that this one follows, and `since` says what has become of that run.
 */
export async function composeOpening(
  run: BuiltinRun,
  sources: Sources,
  { earlier = [], since = "" }: { earlier?: readonly Message[]; since?: string } = {},
): Promise<Opening> {
  const { clone, tree, contextTokens } = sources;
  const { fixed, room, frame } = frameOf(run, contextTokens, earlier);
  const isBack = hasHandedOver(run);
  const index = isBack && (await ProjectIndex.of(clone, tree));
  const wants = index ? wantsOfReturn(index, run) : [];
  const set = index && (await WorkingSet.read(clone, tree, index, wants));

  // Room is handed out in order of need, which is not the order of the prompt.
  const feedback = room.takeEnds(presentResult(run.gate)?.feedback ?? "", room.tokens / 3);
  const outcome = room.takeEnds(since, Math.min(room.tokens / 2, MOST.diff));
  const diff = earlier.length === 0 && room.takeEnds(await diffOf(run, sources), Math.min(room.tokens / 3, MOST.diff));
  const paths = earlier.length === 0 && run.phase === "plan" ? (run.setup?.outline ?? "").split("\n") : [];
  const outline = room.takeLines(paths, Math.min(room.tokens / 2, MOST.outline));
  if (set) room.within(MOST.files, (part) => set.add(wants, part));
  const attempts = room.takeLines(run.work.results.slice(0, -1).map(describeAttempt), MOST.steps);

  const prompt = [
    ...showSections([["Since the earlier run", outcome]]),
    ...fixed,
    ...showSections([["Files, those closest to the goal first", outline.join("\n")]]),
    ...(set ? set.files.map(showFile) : []),
    ...showSections([
      ["Earlier attempts", attempts.join("\n")],
      [run.source.question ? "That run's change, which the files hold" : "Your change so far, already applied", diff],
      ["Why you are here again", isBack && run.phaseReason],
      ["What the checks said", feedback],
    ]),
    ...whatNow(run),
  ].join("\n\n");
  return { ...frame, prompt };
}

function describeAttempt({ attempt, passed, typeErrors, failedTests, summary }: AttemptResult): string {
  const faults = [typeErrors && count(typeErrors, "type error"), failedTests && count(failedTests, "failing test")];
  const ending = passed ? "passed" : faults.filter(Boolean).join(" and ") || "failed";
  return `- Attempt ${attempt} (${ending}): ${firstLine(summary, 200)}`;
}
